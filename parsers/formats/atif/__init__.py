"""ATIF, the format that Harbor writes for any agent."""
