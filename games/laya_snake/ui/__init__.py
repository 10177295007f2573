"""The Textual apps: a live game, a replay, and the choice of a recording."""
