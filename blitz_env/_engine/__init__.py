"""The game as Numba functions over NumPy record arrays. It uses nothing else of the game."""
