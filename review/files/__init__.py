"""The files that the agent made, replayed from its calls."""
