"""What Terminus typed into its terminal, and what came of it."""
