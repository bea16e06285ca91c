"""The fits that a data set's figures show: the first seed's, at the data set's own K."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.optimize import linear_sum_assignment

from copulavb.benchmark.data.datasets import Dataset
from copulavb.benchmark.figures.style import Colours, cluster_colours
from copulavb.benchmark.jobs.fitting import Fits
from copulavb.benchmark.study import Study

_POINTS = 2000
_GRID = 160
GREY = "#777777"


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

    @property
    def contenders(self) -> list[str]:
        """The first method, and a rival: a Gaussian mixture if the study has one."""
        (dataset,) = self.study.datasets
        mixtures = self.study.methods_of("em-gmm") + self.study.methods_of("vb-gmm")
        baselines = self.study.baselines(dataset)
        rivals = [name for name in mixtures if name in baselines] + baselines
        return [self.study.first, *rivals[:1]]

    def labels(self, model: Any) -> np.ndarray:
        return np.asarray(model.predict(self.X), dtype=int)

    def telling_columns(self, count: int) -> list[int]:
        """The columns whose ranks best part the true clusters, or else the first method's."""
        first = self.models[self.study.first]
        if self.X.shape[1] <= count or (self.truth is None and first is None):
            return list(range(min(count, self.X.shape[1])))
        ranks = pd.DataFrame(self.X).rank(pct=True)
        groups = ranks.groupby(self.labels(first) if self.truth is None else self.truth)
        return sorted(groups.transform("mean").var().nlargest(count).index)

    def tints(self, model: Any) -> np.ndarray:
        """A colour for each of the model's clusters, matched to the truth or the first model."""
        labels = self.labels(model)
        if self._palette_key is None:
            self._palette_key = labels
        size = max(labels.max(), self._palette_key.max(), self.sample.k - 1) + 1
        shared = np.zeros((size, size))
        np.add.at(shared, (labels, self._palette_key), 1)
        return cluster_colours(linear_sum_assignment(shared, maximize=True)[1])

    @cached_property
    def limits(self) -> np.ndarray:
        """Each column's lower and upper limit, around all but the stray rows."""
        low, high = np.nanquantile(self.X, [0.002, 0.998], axis=0)
        pad = np.where(high > low, 0.1 * (high - low), 1)
        return np.column_stack([low - pad, high + pad])

    @cached_property
    def grid(self) -> np.ndarray:
        """Points over two columns, of shape (rows, columns, 2)."""
        low, high = self.limits.T
        return np.stack(np.meshgrid(*np.linspace(low, high, _GRID).T), axis=-1)

    def contour(self, ax: Axes, heights: np.ndarray, levels: Any, colour: str) -> None:
        """Outline a function of the flattened grid."""
        x, y = np.moveaxis(self.grid, -1, 0)
        surface = heights.reshape(x.shape)
        ax.contour(x, y, surface, np.unique(levels), colors=colour, linestyles="-", linewidths=1.1)

    def scatter(self, ax: Axes, colours: Any, pair: Sequence[int], size: float = 4) -> None:
        x, y = pair
        across, up = self.X[:, x], self.X[:, y]
        ax.scatter(across, up, s=size, c=colours, alpha=0.65, linewidths=0, rasterized=True)
        ax.set(xlim=self.limits[x], xlabel=self.dataset.columns[x])
        ax.set(ylim=self.limits[y], ylabel=self.dataset.columns[y])
        ax.locator_params(nbins=4)
        ax.label_outer()

    def scatter_fit(self, ax: Axes, method: str, pair: Sequence[int], size: float = 4) -> None:
        """Rows in the colours of a method's clusters, or grey if its fit failed."""
        model = self.models[method]
        colours = GREY if model is None else self.tints(model)[self.labels(model)]
        self.scatter(ax, colours, pair, size)

    def heading(self, method: str) -> str:
        return f"{method}: failed" if self.models[method] is None else method
