"""Which checkpoint should answer: language evidence, the decision and the resident models."""
