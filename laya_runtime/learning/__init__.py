"""Learn a question from labelled rows: embed them, fit a learner, and blend it with the asked answer."""
