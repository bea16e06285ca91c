"""The clusters that each method finds, in data space and in copula space."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from copulavb.benchmark.data.synthetic import make_copula
from copulavb.benchmark.figures.example import GREY, Example
from copulavb.benchmark.figures.style import cluster_colours, panels
from copulavb.diagnostics.fit import copula_sample

_OUTSIDE = np.array([0.1, 0.5])  # the shares of the mass that lie outside the outlines


def every_fit(example: Example) -> Figure:
    figure, (first, *axes) = panels(1 + len(example.models), sharex=True, sharey=True)
    pair, known = example.telling_columns(2), example.truth is not None
    example.scatter(first, cluster_colours(example.truth) if known else GREY, pair)
    first.set_title("the true clusters" if known else "the data")
    for ax, (name, model) in zip(axes, example.models.items(), strict=True):
        example.scatter_fit(ax, name, pair)
        ax.set_title(example.heading(name))
        if hasattr(model, "score_samples") and example.X.shape[1] == 2:
            levels = np.quantile(model.score_samples(_whole(example.X)), _OUTSIDE)
            heights = model.score_samples(example.grid.reshape(-1, 2))
            example.contour(ax, heights, levels, example.colours[name])
    return figure


def data_space(example: Example) -> Figure:
    figure, axes = panels(len(example.contenders), size=4, sharex=True, sharey=True)
    rows, points = _whole(example.X), example.grid.reshape(-1, 2)
    for ax, name in zip(axes, example.contenders, strict=True):
        example.scatter_fit(ax, name, (0, 1), 8)
        ax.set_title(example.heading(name))
        model = example.models[name]
        if getattr(model, "predict_proba", None) and hasattr(model, "score_samples"):
            heights, own = (
                model.predict_proba(X) * np.exp(model.score_samples(X))[:, None]
                for X in (points, rows)
            )
            for k, shares in enumerate(model.predict_proba(rows).T):
                if shares.sum() > 1:
                    levels = np.quantile(own[:, k], _OUTSIDE, weights=shares, method="inverted_cdf")
                    example.contour(ax, heights[:, k], levels, example.colours[name])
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
        rows = copula_sample(model, _whole(example.X))
        rows = rows[rows["cluster"].isin(clusters)]
        tints = example.tints(model)[rows["cluster"]]
        ax.scatter(rows["u"], rows["v"], s=5, c=tints, alpha=0.7, linewidths=0, rasterized=True)
        described = model.summary().fillna({"df": 4}).loc[clusters]
        copulas = [make_copula(c.copula, c.tau, c.rotation, c.df) for c in described.itertuples()]
        densities = [copula.pdf(np.column_stack([u.ravel(), v.ravel()])) for copula in copulas]
        density = np.average(densities, axis=0, weights=model.weights_[clusters]).reshape(u.shape)
        ax.contour(u, v, density, [0.5, 1.2, 2, 4], colors=example.colours[name], linewidths=0.9)
        what = "margins shared by all" if name in pooled else _describe(described.iloc[0])
        ax.set(title=f"{name}\n{what}", xlabel="u", ylabel="v", xlim=(0, 1), ylim=(0, 1))
        ax.label_outer()
    return figure


def _describe(cluster: Any) -> str:
    turned = f" {cluster['rotation']}°" if cluster["rotation"] else ""
    return f"{cluster['copula'].capitalize()}{turned}, tau {cluster['tau']:z.2f}"


def _whole(X: np.ndarray) -> np.ndarray:
    return X[~np.isnan(X).any(axis=1)]
