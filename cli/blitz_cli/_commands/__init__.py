"""One file a subcommand. Each defines `command`."""
