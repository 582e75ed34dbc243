"""Bytes to a table. Nothing here knows what the columns mean."""
