"""Draw a study's figures into a folder."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from copulavb.benchmark.data.datasets import Dataset
from copulavb.benchmark.figures.catalogue import KINDS
from copulavb.benchmark.figures.example import Example
from copulavb.benchmark.figures.style import Colours, publish
from copulavb.benchmark.jobs.fitting import Fits
from copulavb.benchmark.metrics.results import Results
from copulavb.benchmark.study import Study


class Drawer:
    def __init__(
        self, study: Study, colours: Colours, folder: str, settings: Mapping[str, Any]
    ) -> None:
        self.study, self.colours, self.folder, self.settings = study, colours, folder, settings

    def draw_fits(self, name: str, dataset: Dataset, fits: Mapping[str, Fits]) -> None:
        example = Example(self.study.only([name]), dataset, fits, self.colours)
        for kind in self.study.fit_figures(name):
            self._draw(kind, f"{name}/{kind}", name, example)

    def draw_scores(self, results: Results) -> None:
        given = results, self.colours
        if self.study.labelled:
            self._draw("ari", "ari", "", *given)
        for name, sweep in self.study.sweeps.items():
            subject = f"{sweep['scenario']}, varying {sweep['vary']}"
            self._draw("sweep", f"sweep-{name}", subject, *given, name)
        for name in self.study.ranged:
            self._draw("choice", f"{name}/choice", name, *given, name)

    def _draw(self, kind: str, name: str, subject: str, *arguments: Any) -> None:
        title = ": ".join(filter(None, [subject, KINDS[kind].title]))
        publish(
            partial(KINDS[kind].draw, *arguments), title, f"{self.folder}/{name}", self.settings
        )
