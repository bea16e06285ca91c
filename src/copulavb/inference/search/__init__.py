"""The search over starts, vines, families and the number of clusters."""
