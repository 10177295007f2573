"""The open table, apart from its widgets: its results, listing, labelling queue and what is remembered."""
