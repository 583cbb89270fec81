"""The browser table: a small server over `blitz_agents.Session`, and the page that it serves."""
