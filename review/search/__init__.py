"""Finding a pattern in one trial, for a search and for a reviewer's own rule."""
