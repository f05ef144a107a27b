"""Running a model on records."""
