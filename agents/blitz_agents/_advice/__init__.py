"""What an agent thinks of each move, and what each is worth. Hints and `advise` share it."""
