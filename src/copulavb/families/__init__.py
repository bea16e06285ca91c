"""The margin and copula families, each in a file of its own."""
