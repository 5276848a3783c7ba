"""Writes the made-up jobs in `demo_runs/` from the stories in `tasks/`. Nothing in a story is ever run."""
