"""Every kind of figure, with its title and caption."""

from collections.abc import Callable
from typing import NamedTuple

from matplotlib.figure import Figure

from copulavb.benchmark.figures import checks, clusters, scores, timeline, wide


class Kind(NamedTuple):
    draw: Callable[..., Figure]
    title: str
    caption: str


KINDS = {
    "ari": Kind(
        scores.ari_across_seeds,
        "ARI across seeds",
        "A dot a seed, and a bar at the mean. The oracle classifies with the true density.",
    ),
    "sweep": Kind(
        scores.sweep,
        "where the lead starts and ends",
        "Means with 95% intervals. Leads are paired, and positive favours the first method.",
    ),
    "data-space": Kind(
        clusters.data_space,
        "each cluster's outlines",
        "The outlines hold 50% and 90% of each fitted cluster's rows. First seed.",
    ),
    "copula-space": Kind(
        clusters.copula_space,
        "copula space",
        "Rows as (u, v), each in a cluster drawn from its memberships, with the fitted copula "
        "density at 0.5, 1.2, 2 and 4. Article 1's model shares one pair of margins; the default "
        "model gives each cluster its own. First seed.",
    ),
    "fits": Kind(
        clusters.every_fit,
        "each method's fit",
        "Colours are clusters. On two columns, the density's outlines hold 50% and 90% of the "
        "rows. Wider data is shown in the two columns that best part its clusters. First seed.",
    ),
    "pairs": Kind(
        wide.pairs,
        "the clusters, pair by pair",
        "Up to five columns: those that best part the clusters. First seed.",
    ),
    "dependence": Kind(
        wide.dependence,
        "Kendall's tau within each cluster",
        "A dot for each cluster and pair of columns: the fitted tau against that of the rows, in "
        "their true clusters where those are known and else in the method's own. First seed.",
    ),
    "timeline": Kind(
        timeline.timeline,
        "clusters along time, and each method's running score",
        "The last 1,000 rows, at most, that the first seed's fits saw; then the sum of the later "
        "rows' one-step log-densities, less the first method's.",
    ),
    "inference": Kind(
        checks.inference,
        "margins and convergence",
        "Under good margins, u and v are flat. CVB's trace starts at the mode that its search "
        "found, so it is short. First seed.",
    ),
    "choice": Kind(
        scores.choice_of_k,
        "the choice of K",
        "Means over seeds; 0 marks each method's best K. The last panel is article 2's check that "
        "the clusters' dependence differs.",
    ),
    "tails": Kind(
        checks.tails,
        "conditional tail probability against threshold",
        "x1 and x2 are the first two columns. "
        "a and b cut off the same share of each column, from 0.5% to 25%. Observed frequencies "
        "use all rows, and need 10 beyond a. First seed.",
    ),
}


def kind_of(figure: str) -> Kind:
    """For a name such as "ari", "sweep-tau" or "frank/fits"."""
    folder, _, name = figure.rpartition("/")
    return KINDS["sweep" if not folder and name.startswith("sweep-") else name]
