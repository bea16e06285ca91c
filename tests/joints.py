"""Log joint densities built by hand, and their derivatives by finite differences."""

import numpy as np
from scipy import stats

from copulavb.families.copulas import ORIENTED
from copulavb.families.margins import MARGINS
from copulavb.inference.form import Choices, Form
from copulavb.inference.objective import Problem
from copulavb.inference.rows import Rows
from copulavb.model.column import Cells
from copulavb.numerics.layout import LOGITS

EVERY_CHOICE = Choices(tuple(MARGINS), ORIENTED)
STRAY_CAP = 0.05


def points(y):
    """The cells of exact rows."""
    return Cells.between(y.T, y.T)


def log_background(y):
    return stats.t.logpdf(y, 3, scale=2).sum(axis=1)


def problem_of(y, cells=None, weights=None, starts=None, choices=EVERY_CHOICE):
    """For rows in working units. With `starts`, their clusters follow a chain."""
    extras = np.array([np.ones(len(y)) if weights is None else weights, log_background(y)])
    rows = Rows(points(y) if cells is None else cells, extras, starts)
    return Problem(rows, choices, STRAY_CAP, starts is not None)


def joined(clusters, shared=False, memory=False):
    """The form and parameters of these clusters, with equal weights."""
    count = len(clusters)
    parts = [np.zeros(LOGITS + count), *(c.parameters for c in clusters), [0] * memory * count**2]
    return Form(tuple(c.form for c in clusters), shared, memory), np.concatenate(parts)


def differences(function, theta, places, step=1e-5):
    steps = step * np.eye(len(theta))[places]
    return np.array([(function(theta + h) - function(theta - h)) / (2 * step) for h in steps])


def assert_gradient_is_right(problem, form, theta):
    objective = problem.objective(form, theta)
    expected = differences(lambda at: objective(at, 0)[0], theta, objective.layout.free[0])
    for order in (1, 2):
        gradient = objective(theta, order)[1][: len(expected)]
        np.testing.assert_allclose(gradient, expected, atol=2e-5, rtol=2e-5)
