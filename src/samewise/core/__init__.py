"""What every floor shares: errors, pairs, protocols and the model."""
