"""Comparing pairs of records, field by field."""
