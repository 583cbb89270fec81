"""`GameSet` behind the interfaces of other libraries. No rule of the game is in here."""
