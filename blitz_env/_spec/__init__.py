"""What a game is: its cards, rules, options and views. Nothing here moves a game on."""
