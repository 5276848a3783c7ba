"""Reports as documents, which the app, the terminal and Markdown each render in their own way."""

FORMAT = 1
"""The version of all the JSON that is printed."""
