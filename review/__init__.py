"""A `Trial` into judgements. Nothing here draws."""

__version__ = "0.1.0"
