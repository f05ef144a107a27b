"""From scored pairs to entities and links."""
