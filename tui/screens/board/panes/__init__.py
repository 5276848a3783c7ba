"""The tabs of the board: a module each."""
