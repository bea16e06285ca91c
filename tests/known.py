"""Models built by hand, beside the same vines in pyvinecopulib, so that the truth is known."""

from itertools import pairwise

import numpy as np
import pyvinecopulib as pv
from scipy import stats

from copulavb.families.copulas import ORIENTED
from copulavb.model.cluster import Cluster, ClusterForm
from copulavb.model.column import Column
from copulavb.model.distribution import Distribution
from copulavb.model.mixture import Mixture
from copulavb.model.queries import Queries
from copulavb.model.queries.questions import numbers
from copulavb.model.scale import Scale
from copulavb.model.vine import Edge

INDEPENDENT = ("independence", False, 0.0)


class Known(Queries):
    def __init__(self, mixtures, columns=None, names=None):
        width = mixtures[0].clusters[0].columns
        background = chain([[("student", False, 0.3)] * (width - 1)], ["lomax"] * width)
        columns = columns or [Column(Scale())] * width
        self.predictive_ = self.draws_ = Distribution(tuple(columns), background, tuple(mixtures))
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _fitted(self):
        return self.predictive_

    def _rows(self, X):
        names = list(getattr(self, "feature_names_in_", []))
        return (
            np.array([numbers("X", X[name], gaps=True) for name in names]).T
            if hasattr(X, "columns")
            else np.array(X, dtype=float)
        )

    def _rng(self, random_state=None):
        return np.random.default_rng(random_state or 0)


def mixture(*clusters, weights=None, stray=1e-300, transitions=None):
    weights = np.full(len(clusters), 1 / len(clusters)) if weights is None else np.array(weights)
    return Mixture(clusters, weights, stray, transitions)


def known(*clusters, columns=None, names=None, **options):
    return Known([mixture(*clusters, **options)], columns, names)


def chain(trees, margins=None, centre=0.0, scale=1.0):
    """A D-vine from each tree's (family, reflected, dependence); margins are normal by default."""
    width = len(trees[0]) + 1
    edges, parameters = [], []
    pairs = [(j, j + 1) for j in range(width - 1)]
    for tree in trees:
        own = [width + 2 * (len(edges) + i) for i in range(len(pairs))]
        for pair, (family, reflected, dependence) in zip(pairs, tree, strict=True):
            edges.append(Edge(*pair, family, reflected))
            parameters += [dependence, 0.2]
        pairs = [(left, right + 1) for left, right in pairwise(own)]
    own = np.zeros((width, 4))
    own[:, 0], own[:, 1], own[:, 2:] = centre, np.log(scale), (0.3, -0.5)
    form = ClusterForm(tuple(margins or ["normal"] * width), tuple(edges))
    return Cluster(form, np.r_[own.ravel(), parameters])


def random_chain(width, seed, depth=3, **options):
    """Every family in every rotation, with dependence that weakens from tree to tree."""
    rng = np.random.default_rng(seed)
    return chain(
        [
            [
                (
                    *ORIENTED[rng.integers(len(ORIENTED) - 1)],
                    rng.choice([-1, 1], p=[0.25, 0.75]) * rng.uniform(0.3, 1.0) * 0.4**tree,
                )
                for _ in range(width - 1 - tree)
            ]
            for tree in range(min(depth, width - 1))
        ],
        **options,
    )


def bicop(copula):
    if copula.family.name == "independence":
        return pv.Bicop()
    parameters = np.array(copula.natural)
    parameters[0] *= -1 if copula.family.symmetric and copula.tau < 0 else 1
    return pv.Bicop(
        getattr(pv.BicopFamily, copula.family.name), copula.rotation, parameters[:, None]
    )


def vinecop(cluster):
    copulas, trees, width = list(map(bicop, cluster.vine.copulas)), [], cluster.columns
    while copulas:
        size = width - 1 - len(trees)
        trees.append(copulas[:size])
        copulas = copulas[size:]
    structure = pv.DVineStructure(list(range(1, width + 1)), len(trees))
    return pv.Vinecop.from_structure(structure=structure, pair_copulas=trees)


def simulate(cluster, rows, seed=0):
    """Rows of a chain with normal margins, drawn by pyvinecopulib."""
    u = np.random.default_rng(seed).uniform(size=(rows, cluster.columns))
    z = stats.norm.ppf(vinecop(cluster).inverse_rosenblatt(u))
    return cluster.margins[:, 0] + np.exp(cluster.margins[:, 1]) * z


def chain_probability(cluster, ranges, step=0.04):
    """Of a one-tree chain with standard margins, by quadrature on pyvinecopulib's h-functions.

    The ranges' ends must be multiples of the step.
    """
    ends = np.arange(-round(6.4 / step), round(6.4 / step) + 1) * step
    middles, u = ends[:-1] + step / 2, stats.norm.cdf(ends)
    pairs = np.stack(np.meshgrid(stats.norm.cdf(middles), u, indexing="ij"), -1).reshape(-1, 2)
    mass = np.diff(u)
    for j in range(cluster.columns):
        if j:
            below = bicop(cluster.vine.copulas[j - 1]).hfunc1(pairs)
            mass = mass @ np.diff(below.reshape(len(middles), -1))
        low, high = ranges.get(j, (None, None))
        mass *= (middles > (-9 if low is None else low)) & (middles < (9 if high is None else high))
    return mass.sum()


def scattered(*clusters, count=32, spread=0.03, seed=0):
    """Antithetic draws around these clusters, as a posterior gives them."""
    rng, mixtures = np.random.default_rng(seed), []
    for _ in range(count // 2):
        moves = [rng.normal(0, spread, len(cluster.parameters)) for cluster in clusters]
        for sign in (1, -1):
            pairs = zip(clusters, moves, strict=True)
            moved = [Cluster(each.form, each.parameters + sign * move) for each, move in pairs]
            mixtures.append(mixture(*moved, stray=1e-4))
    return mixtures
