"""Start-up, sessions and roles."""
