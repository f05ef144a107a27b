"""Jobs that are guided by what a user knows: labels, rules and vetoes."""
