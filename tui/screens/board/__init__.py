"""The screen for many trials."""
