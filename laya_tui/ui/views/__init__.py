"""The deeper views, each a list beside its detail."""
