"""Many trials: their rows, scores, tasks and comparisons."""
