"""Turning the outcomes of comparisons into evidence."""
