"""What the tables say, in a few sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from copulavb.benchmark.tables.claims import MODELS, VERDICTS
from copulavb.benchmark.tables.comparisons import OVER_BEST
from copulavb.benchmark.tables.table import BETTER, MET, MISSED, WORSE, Cell, Table

_MIXTURES = ("vb-gmm", "em-gmm")


def findings(tables: Mapping[str, Table]) -> list[str]:
    found = []
    if failures := len(tables["failures"].rows):
        found.append(f"{failures} of the fits failed. The table of failures names them.")
    readers = {
        "versus": _leads,
        "series": _series,
        "gains": _gains,
        "claims": _claims,
        "sweep-": _sweep,
        "target-": _targets,
    }
    for kind, read in readers.items():
        for name, table in tables.items():
            found += read(table) if name.startswith(kind) else []
    return found


def _leads(table: Table) -> Iterator[str]:
    for metric, rows in _by_metric(table).items():
        leads = ((row[1].text, row[-2].verdict, row[-1]) for row in rows)
        if tally := _tally(leads, "on"):
            yield f"In {metric}, against the best baseline, {table.header[2]} is {tally}."


def _series(table: Table) -> Iterator[str]:
    methods = table.header[table.keys :]
    winners: dict[str, list[str]] = {}
    for row in _by_metric(table).get("held-out log-density", []):
        cells = zip(methods, row[table.keys :], strict=True)
        winner = next((method for method, cell in cells if cell.verdict), "")
        winners.setdefault(winner, []).append(row[1].text)
    phrases = [
        f"{method or 'no method'} is clearly best on {', '.join(names)}"
        for method, names in sorted(winners.items(), reverse=True)
    ]
    if phrases:
        yield f"In log-density one step ahead on series, {'; '.join(phrases)}."


def _gains(table: Table) -> Iterator[str]:
    starts = table.header.index("better starts")
    rows = [row for row in table.rows if row[0].text == "ARI" and row[starts].verdict == BETTER]
    if rows:
        gains = ", ".join(f"{row[1].text} (+{row[starts].value:.2f})" for row in rows)
        yield f"Better starts alone, with no copula, raise a Gaussian mixture's ARI on {gains}."


def _claims(table: Table) -> Iterator[str]:
    phrases = "each article's own model", "the default model"
    for model, phrase in zip(MODELS, phrases, strict=True):
        pairs = zip(table.column("rival"), table.column(f"verdict, {model}"), strict=True)
        counts = Counter(
            cell.verdict for rival, cell in pairs if cell.verdict and rival.text in _MIXTURES
        )
        if counts:
            held, smaller, failed, open_ = (counts[verdict] for verdict in VERDICTS)
            yield (
                f"Of the articles' {counts.total()} claims against well-started Gaussian mixtures, "
                f"tested with {phrase}: {held} hold, {smaller} hold with a smaller lead than "
                f"reported, {failed} do not hold, and the data leave {open_} open."
            )


def _sweep(table: Table) -> Iterator[str]:
    for metric, rows in _by_metric(table).items() if OVER_BEST in table.header else []:
        if tally := _tally(((row[1].text, row[-2].verdict, row[-1]) for row in rows), "at"):
            method = table.header[2]
            yield f"{table.title}: in {metric}, against the best baseline, {method} is {tally}."


def _targets(table: Table) -> Iterator[str]:
    verdicts = [cell.verdict for cell in table.column("verdict")]
    missed = [row[0].text for row, each in zip(table.rows, verdicts, strict=True) if each == MISSED]
    if count := verdicts.count(MET) + len(missed):
        which = f" Missed: {'; '.join(missed)}." if missed else ""
        yield f"{table.title}: {verdicts.count(MET)} of {count} targets are met.{which}"


def _by_metric(table: Table) -> dict[str, list[list[Cell]]]:
    groups: dict[str, list[list[Cell]]] = {}
    for row in table.rows:
        groups.setdefault(row[0].text, []).append(row)
    return groups


def _tally(leads: Iterable[tuple[str, str, Cell]], preposition: str) -> str:
    """From each place, its best baseline, and the lead there. A loss names who won."""
    groups: dict[str, list[str]] = {BETTER: [], WORSE: [], "": []}
    for place, rival, cell in leads:
        if cell.value is not None:
            groups[cell.verdict].append(f"{place} ({rival})" if cell.verdict == WORSE else place)
    words = {BETTER: "ahead", WORSE: "behind", "": "not clearly different"}
    return "; ".join(f"{words[key]} {preposition} {', '.join(g)}" for key, g in groups.items() if g)
