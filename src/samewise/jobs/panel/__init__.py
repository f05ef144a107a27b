"""One id for each person in a panel of boards: a recipe over the shared stages."""
