"""The reading view: a trial as one page, in chapters."""
