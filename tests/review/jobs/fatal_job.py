"""A job for worker processes, which import it by name."""

import os


def names(paths):
    return [os._exit(9) if path.name == "fatal" else path.name for path in paths]
