"""Harbor's jobs, trials and tasks."""
