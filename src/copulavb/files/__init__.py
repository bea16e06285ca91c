"""Reading users' tables and writing outputs."""
