"""The reports on many trials: a module for each question."""
