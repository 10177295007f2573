"""Data sets: a reader for each format, the sheet of rows that they give, and its labels."""
