"""Each report is a list of blocks, with a writer for each format, and has a JSON form."""
