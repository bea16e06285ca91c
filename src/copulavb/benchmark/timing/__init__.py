"""Wall times of fits, queries and commands, on the studies' own data sets and methods."""
