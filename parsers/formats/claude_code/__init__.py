"""Claude Code's session files, and the stream that it prints."""

STREAM_FORMAT = "claude-code-stream"
