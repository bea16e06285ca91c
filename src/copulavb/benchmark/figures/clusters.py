"""The clusters that each method finds, in data space and in copula space."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from copulavb.benchmark.figures.example import Example
from copulavb.benchmark.figures.style import cluster_colours, panels
from copulavb.diagnostics.fit import copula_sample

_OUTSIDE = np.array([0.1, 0.5])  # the shares of the mass that lie outside the outlines
_GREY = "#777777"


def every_fit(example: Example) -> Figure:
    figure, (first, *axes) = panels(1 + len(example.models), sharex=True, sharey=True)
    if example.truth is None:
        example.scatter(first, _GREY, "the data")
    else:
        example.scatter(first, cluster_colours(example.truth), "the true clusters")
    for ax, (name, model) in zip(axes, example.models.items(), strict=True):
        if model is None:
            example.scatter(ax, _GREY, f"{name}: failed")
            continue
        _scatter_clusters(ax, example, model, name)
        if hasattr(model, "score_samples"):
            levels = np.quantile(model.score_samples(example.X), _OUTSIDE)
            heights = model.score_samples(example.grid.reshape(-1, 2))
            example.contour(ax, heights, levels, example.colours[name])
    return figure


def data_space(example: Example) -> Figure:
    figure, (left, right) = panels(2, size=4, sharex=True, sharey=True)
    points = example.grid.reshape(-1, 2)
    for name, model in list(example.fitted("cvb").items())[:1]:
        _scatter_clusters(left, example, model, f"Copula mixture ({name})", 8)
        draws, labels = model.sample(6000)
        heights, drawn = _by_cluster(model, points), _by_cluster(model, draws)
        for k in np.unique(labels):
            levels = np.quantile(drawn[labels == k, k], _OUTSIDE)
            example.contour(left, heights[:, k], levels, example.colours[name])
    for name, model in list(example.fitted("em-gmm", "vb-gmm", "em-gmm-default").items())[:1]:
        _scatter_clusters(right, example, model, f"Gaussian mixture ({name})", 8)
        angles = np.linspace(0, 2 * np.pi, 200)
        circle = np.array([np.cos(angles), np.sin(angles)])
        for mean, shape in zip(model.best_fit.means, model.best_fit.shapes, strict=True):
            for radius in np.sqrt(-2 * np.log(_OUTSIDE)):
                ellipse = mean[:, None] + radius * np.linalg.cholesky(shape) @ circle
                right.plot(*ellipse, color=example.colours[name], linewidth=1.1)
    return figure


def copula_space(example: Example) -> Figure:
    """A panel for the model with pooled margins, and one for each cluster of the first other."""
    models = example.fitted("cvb")
    pooled = [name for name, model in models.items() if model.marginals == "pooled"][:1]
    own = [name for name, model in models.items() if model.marginals != "pooled"][:1]
    views = [(name, np.flatnonzero(models[name].weights_)) for name in pooled]
    views += [(name, k) for name in own for k in np.argwhere(models[name].weights_)]
    figure, axes = panels(max(len(views), 1), sharex=True, sharey=True)
    u, v = np.meshgrid(*[np.linspace(0.005, 0.995, 100)] * 2)
    for ax, (name, clusters) in zip(axes, views, strict=False):
        model = models[name]
        rows = copula_sample(model, example.X)
        rows = rows[rows["cluster"].isin(clusters)]
        tints = example.tints(model)[rows["cluster"]]
        ax.scatter(rows["u"], rows["v"], s=5, c=tints, alpha=0.7, linewidths=0, rasterized=True)
        copulas = [model.mixture_.components[k].bicop() for k in clusters]
        densities = [copula.pdf(np.column_stack([u.ravel(), v.ravel()])) for copula in copulas]
        density = np.average(densities, axis=0, weights=model.weights_[clusters]).reshape(u.shape)
        ax.contour(u, v, density, [0.5, 1.2, 2, 4], colors=example.colours[name], linewidths=0.9)
        what = (
            "margins shared by all"
            if name in pooled
            else _describe(model.summary().loc[clusters[0]])
        )
        ax.set(title=f"{name}\n{what}", xlabel="u", ylabel="v", xlim=(0, 1), ylim=(0, 1))
        ax.label_outer()
    return figure


def _describe(cluster: Any) -> str:
    turned = f" {cluster['rotation']}°" if cluster["rotation"] else ""
    return f"{cluster['copula'].capitalize()}{turned}, tau {cluster['tau']:z.2f}"


def _by_cluster(model: Any, X: np.ndarray) -> np.ndarray:
    """Each cluster's weighted density."""
    return model.predict_proba(X) * np.exp(model.mixture_.log_density(X))[:, None]


def _scatter_clusters(ax: Axes, example: Example, model: Any, title: str, size: float = 4) -> None:
    labels = np.asarray(model.predict(example.X), dtype=int)
    example.scatter(ax, example.tints(model)[labels], title, size)
