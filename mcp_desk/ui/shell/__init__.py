"""What surrounds the pages: the sidebar, the menus, Ctrl+K, and what reaches the window from outside."""
