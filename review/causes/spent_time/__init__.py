"""The stories of where an agent's time went, for a trial that ran out of it."""
