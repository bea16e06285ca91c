"""Time copulavb, and write each section's tables. Run it on a quiet machine."""

import argparse
import os
import platform
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from threadpoolctl import threadpool_limits

from copulavb.benchmark.methods import peers_r
from copulavb.benchmark.tables.formats import as_markdown
from copulavb.benchmark.tables.table import Table, load_tables, save_tables, texts
from copulavb.benchmark.timing import fits, operations
from copulavb.benchmark.timing.bench import Bench, duration, timed

SECTIONS: dict[str, Callable[[Bench], list[Table]]] = {
    "peers": fits.peers,
    "scaling": fits.scaling,
    "costs": fits.costs,
    "queries": operations.queries,
    "commands": operations.commands,
    "first-call": operations.first_call,
    "vineclust": fits.vineclust,
}


def setting() -> Table:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    versions = {"Python": platform.python_version()}
    for name in ("numpy", "numba", "scikit-learn", "hmmlearn"):
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    versions |= {name: found for name in peers_r.INSTALLERS if (found := peers_r.version(name))}
    machine = f"{named[1] if named else platform.processor()}, {os.cpu_count()} cores"
    row = texts(machine, platform.system(), ", ".join(map(" ".join, versions.items())))
    return Table("setting", "The machine", "", ["processor", "system", "versions"], 3, [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="sections")
    parser.add_argument("--trial", action="store_true", help="tiny sizes, only printed")
    parser.add_argument("--out", type=Path, default=Path("results/speed/tables.json"))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # bgm rarely converges on large inputs
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # for R and the commands
    bench, out = Bench(arguments.trial), arguments.out
    if arguments.trial:
        print("A trial: every case is shrunk, so the figures mean nothing.\n")
    for name in arguments.only:
        with threadpool_limits(1):
            tables, seconds = timed(partial(SECTIONS[name], bench))
        print(
            f"## {name}, in {duration(seconds)}\n", *map(as_markdown, tables), sep="\n", flush=True
        )
        if not arguments.trial:
            out.parent.mkdir(parents=True, exist_ok=True)
            kept = load_tables(out) if out.exists() else {}
            save_tables((kept | {each.name: each for each in [setting(), *tables]}).values(), out)


if __name__ == "__main__":
    main()
