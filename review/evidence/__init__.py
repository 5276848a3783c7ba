"""Facts about a trial that several rules need."""
