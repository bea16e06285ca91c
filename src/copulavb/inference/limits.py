"""The sizes that all parts of a fit share."""

MANY_ROWS = 12_000  # more tell nothing new about shapes, families or the number of large clusters
FEWEST_ROWS = 3  # that have a place and a spread
HANDFUL = 10  # rows, from which a share or a density can be told
SLIGHT_SHARE = 1e-3  # a cluster with less of a row leaves it out
SURE_SHARE = 0.8  # a cluster with as much of a row owns it
CLEAR_LEAD = 7.5  # nats of evidence
NATS_A_ROW = 0.02  # a lead that slight misfit can make, so it settles nothing
MANY_PARAMETERS = 40  # with more, a curvature costs enough to be used again
POINT_PAIRS = 16  # of opposite points that stand for a posterior
BREADTH = 3  # candidates that a move of the search pursues


def thinning(rows: int) -> slice:
    """Evenly spaced rows, and no more than are many."""
    return slice(None, None, rows // MANY_ROWS + 1)
