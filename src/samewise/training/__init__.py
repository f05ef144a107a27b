"""Learning a model from the records alone: their fields, blocking rules and weights."""
