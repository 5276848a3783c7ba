"""The screens: one trial, the board, and a plain document."""
