"""The document, its storage and the inference thread. No Textual here."""
