"""The game as Numba functions over NumPy record arrays. Imports nothing from outside this folder."""
