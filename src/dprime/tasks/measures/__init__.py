"""The arithmetic of the classical measures, for every row of a table of counts."""
