"""Kinds of field, one to a file, and the encoded records that they work on."""
