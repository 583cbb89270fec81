"""Compiled parts of learning. They import only from here and the engine, which key the cache."""
