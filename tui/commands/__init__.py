"""What each command does. `tui.cli` imports these only when it runs one, so that `--help` stays quick."""
