"""How long calls ran, and the model's share of the time."""
