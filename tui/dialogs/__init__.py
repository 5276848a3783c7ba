"""Small modal screens that ask for one thing."""
