"""The screen for one trial."""
