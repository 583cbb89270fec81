"""One file a subcommand. Each defines `command`, and imports what it needs only when run."""
