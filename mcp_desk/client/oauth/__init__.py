"""Signing in to remote servers, on the SDK's OAuth."""
