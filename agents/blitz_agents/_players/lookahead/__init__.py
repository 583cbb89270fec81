"""Beliefs about the hidden cards, play-outs in them, and the player that looks ahead so."""
