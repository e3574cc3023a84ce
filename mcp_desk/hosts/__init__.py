"""The AI hosts on this machine, what their config files hold, and safe changes to those files."""
