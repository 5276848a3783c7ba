"""pi's event stream and session files."""
