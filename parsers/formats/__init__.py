"""The transcript formats, and what each agent's tools mean."""
