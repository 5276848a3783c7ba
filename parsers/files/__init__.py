"""Bytes, lines, JSON and printable text, from files that are not trusted."""
