"""What may be wrong with a question: lint, the pinned cases, and probes that ask it in other ways."""
