"""Many trials at once: their rows, totals, recurring findings and text."""
