"""The timing harness, with a clock that the test sets."""

from copulavb.benchmark.timing import fits
from copulavb.benchmark.timing.bench import Bench, Outcome, duration


class Scripted(Bench):
    def mean(self, method, cases, choose_k=False):
        if method == "mclust":
            raise ImportError("no R")
        return Outcome(cases[0].rows / 1e4 if method.startswith("cvb") else 5.0, 0.5)


def test_a_race_is_the_peers_time_over_ours_against_its_target():
    table, _ = fits.peers(Scripted(trial=True))
    rows = {table.row_name(row): [cell.shown for cell in row[3:]] for row in table.rows}
    assert rows["1,000 x 2 / bgm"] == ["100 ms (0.50)", "5 s (0.50)", "50", "1", "met"]
    assert rows["100,000 x 2 / bgm"][2:] == ["0.5", "15", "missed"]
    assert rows["1,000 x 2 / mclust"][1:] == ["not installed", "", "10", ""]


def test_a_configured_method_is_fitted_at_the_scenarios_k():
    bench, case = Bench(trial=True), fits.Case(300, 3)
    model, _ = bench.fit("bgm", case)
    assert model.best_fit.means.shape == (bench.draw(case).scenario.n_clusters, 3)


def test_durations_keep_three_digits():
    assert list(map(duration, [0.00123456, 0.9996, 123.456])) == ["1.23 ms", "1 s", "123 s"]
