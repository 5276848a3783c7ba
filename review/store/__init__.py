"""The only code that keeps state: notes, settings, measurements and the cache."""
