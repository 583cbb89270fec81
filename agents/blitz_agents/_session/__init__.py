"""One match, to play or to study. The terminal and the browser are both views of it."""
