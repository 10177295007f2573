"""The screen that groups the table's rows by meaning."""
