"""One run of the workflow: its hold on the results folder, and where its time went."""

import os
import time
from pathlib import Path

import filelock

from copulavb.benchmark.jobs.handover import WORKED


class Run:
    def __init__(self, results: Path) -> None:
        self.results = results
        self.started = time.time()

    def claim(self) -> None:
        """Keep other runs out of the folder, until this process ends in whatever way."""
        (self.results / "work").mkdir(parents=True, exist_ok=True)
        self._lock = filelock.FileLock(self.results / "work" / "lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except filelock.Timeout:
            raise ValueError(f"another run is writing to {self.results}; let it end") from None

    def summary(self) -> str:
        logs = [p for p in self.results.glob("logs/**/*.log") if p.stat().st_mtime > self.started]
        lines = [line for log in logs for line in log.read_text("utf-8", "replace").splitlines()]
        work = sum(float(line.removeprefix(WORKED)) for line in lines if line.startswith(WORKED))
        text = (
            f"Took {time.time() - self.started:.0f} s, and {sum(os.times()[:4]):.0f} CPU s on this "
            f"machine. The jobs' own work, without start-up and compiling, was {work:.0f} CPU s."
        )
        if failures := sum(line.startswith("Traceback") for line in lines):
            text += f"\nThe logs hold {failures} errors: see {self.results}/tables/failures.md."
        return text
