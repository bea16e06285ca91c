"""What the tables say, in a few sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from copulavb.benchmark.tables.claims import MODELS, VERDICTS
from copulavb.benchmark.tables.table import BETTER, WORSE, Cell, Table


def findings(tables: Mapping[str, Table]) -> list[str]:
    found = []
    if failures := len(tables["failures"].rows):
        found.append(f"{failures} of the fits failed. The table of failures names them.")
    for name, read in {"versus": _versus, "gains": _gains, "claims": _claims}.items():
        if name in tables:
            found += read(tables[name])
    for name, table in tables.items():
        if name.startswith("sweep-"):
            found += _sweep(table)
    return found


def _versus(table: Table) -> Iterator[str]:
    names = [cell.text for cell in table.column("data")]
    for metric in table.header[1:]:
        if tally := _tally(zip(names, table.column(metric), strict=True), "on"):
            yield f"In {metric}, against a well-started Gaussian mixture, CVB is {tally}."


def _gains(table: Table) -> Iterator[str]:
    starts = table.header.index("better starts")
    rows = [row for row in table.rows if row[0].text == "ARI" and row[starts].verdict == BETTER]
    if rows:
        gains = ", ".join(f"{row[1].text} (+{row[starts].value:.2f})" for row in rows)
        yield f"Better starts alone, with no copula, raise a Gaussian mixture's ARI on {gains}."


def _claims(table: Table) -> Iterator[str]:
    for model, phrase in zip(
        MODELS, ("each article's own model", "the default model"), strict=True
    ):
        pairs = zip(table.column("rival"), table.column(f"verdict, {model}"), strict=True)
        counts = Counter(
            cell.verdict for rival, cell in pairs if cell.verdict and rival.text in _MIXTURES
        )
        if counts:
            tally = "; ".join(f"{verdict}: {counts[verdict]}" for verdict in VERDICTS)
            yield (
                f"The articles' {counts.total()} claims against well-started Gaussian mixtures, "
                f"tested with {phrase}. {tally.capitalize()}."
            )


_MIXTURES = ("vb-gmm", "em-gmm")


def _sweep(table: Table) -> Iterator[str]:
    if (column := "lead over em-gmm") not in table.header:
        return
    cells = list(zip(table.rows, table.column(column), strict=True))
    for metric in dict.fromkeys(row[0].text for row in table.rows):
        leads = ((row[1].text, cell) for row, cell in cells if row[0].text == metric)
        if tally := _tally(leads, "at"):
            yield f"{table.title}: in {metric}, against em-gmm, {table.header[2]} is {tally}."


def _tally(leads: Iterable[tuple[str, Cell]], preposition: str) -> str:
    groups: dict[str, list[str]] = {BETTER: [], WORSE: [], "": []}
    for name, cell in leads:
        if cell.value is not None:
            groups[cell.verdict].append(name)
    words = {BETTER: "ahead", WORSE: "behind", "": "not clearly different"}
    return "; ".join(f"{words[key]} {preposition} {', '.join(g)}" for key, g in groups.items() if g)
