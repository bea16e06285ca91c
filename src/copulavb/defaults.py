"""Defaults that the command line shares with the Python functions. Imports nothing."""

MOST_COLUMNS = 100
REVIEW_BELOW = 0.85  # the confidence under which a row is flagged for review
ANOMALY_RATE = 0.01  # the share of the model's own rows that would be flagged as anomalies
SETTLED = 0.85  # the stability from which the data is said to settle a cluster
