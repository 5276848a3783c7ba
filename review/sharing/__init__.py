"""Notes that travel: the file that one reviewer sends, and its merge into another's notes."""
