"""The fits that a data set's figures show: the first seed's, at the data set's own K."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.optimize import linear_sum_assignment

from copulavb.benchmark.data.datasets import Dataset
from copulavb.benchmark.figures.style import Colours, cluster_colours
from copulavb.benchmark.metrics.scoring import Fits
from copulavb.benchmark.study import Study

_POINTS = 2000
_GRID = 160


class Example:
    def __init__(
        self, study: Study, dataset: Dataset, fits: Mapping[str, Fits], colours: Colours
    ) -> None:
        self.study, self.dataset, self.colours = study, dataset, colours
        self.sample = dataset.samples[0]
        # None where the fit failed.
        self.models = {name: fits[name][self.sample.k, self.sample.seed].model for name in fits}
        train = self.sample.train
        shown = np.random.default_rng(0).choice(train, min(len(train), _POINTS), replace=False)
        self.X = self.sample.rows[shown]
        self.truth = None if self.sample.labels is None else self.sample.labels[shown]
        self._palette_key = self.truth

    def fitted(self, *models: str) -> dict[str, Any]:
        """The methods that use one of these built-in models and did not fail."""
        names = [name for model in models for name in self.study.methods_of(model)]
        return {name: self.models[name] for name in names if self.models[name] is not None}

    def tints(self, model: Any) -> np.ndarray:
        """A colour for each of the model's clusters, matched to the truth or the first model."""
        labels = np.asarray(model.predict(self.X), dtype=int)
        if self._palette_key is None:
            self._palette_key = labels
        size = max(labels.max(), self._palette_key.max(), self.sample.k - 1) + 1
        shared = np.zeros((size, size))
        np.add.at(shared, (labels, self._palette_key), 1)
        return cluster_colours(linear_sum_assignment(shared, maximize=True)[1])

    @cached_property
    def grid(self) -> np.ndarray:
        """Points, of shape (rows, columns, 2), over all but the stray rows."""
        low, high = np.quantile(self.X, [0.002, 0.998], axis=0)
        pad = np.where(high > low, 0.1 * (high - low), 1)
        return np.stack(np.meshgrid(*np.linspace(low - pad, high + pad, _GRID).T), axis=-1)

    def contour(self, ax: Axes, heights: np.ndarray, levels: Any, colour: str) -> None:
        """Outline a function of the flattened grid."""
        x, y = np.moveaxis(self.grid, -1, 0)
        surface = heights.reshape(x.shape)
        ax.contour(x, y, surface, np.unique(levels), colors=colour, linestyles="-", linewidths=1.1)

    def scatter(self, ax: Axes, colours: Any, title: str, size: float = 4) -> None:
        x, y = self.X.T
        ax.scatter(x, y, s=size, c=colours, alpha=0.65, linewidths=0, rasterized=True)
        corners = self.grid[[0, -1], [0, -1]]
        ax.set(xlim=corners[:, 0], ylim=corners[:, 1], title=title)
        ax.set(xlabel=self.dataset.columns[0], ylabel=self.dataset.columns[1])
        ax.locator_params(nbins=5)
        ax.label_outer()
