"""Tables: built from the scores, kept as JSON, written in several formats, and compared."""
