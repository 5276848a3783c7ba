"""Shell commands, and the changes that they make to files."""
