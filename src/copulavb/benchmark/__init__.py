"""The benchmark: data sets supply, methods answer, metrics score, tables and figures read."""
