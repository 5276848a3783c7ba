"""Codex's rollouts."""

UNKNOWN_PARENT = "?"
"""The parent of a subagent whose rollout names none, such as a reviewer's."""
