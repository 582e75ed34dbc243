"""A table to counts: which columns and values mean what, and which rows are used."""
