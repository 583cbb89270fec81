"""Compiled players. They import only from this folder and the engine, which key the cache."""
