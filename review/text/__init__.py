"""Times, counts, lists and calls as they are written everywhere."""
