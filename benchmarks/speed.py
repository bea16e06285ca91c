"""Time CVB beside its peers, and write the figures into docs/speed.md."""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import speed_costs
import speed_operations
import speed_peers
from pages import DOCS, setting, write_block
from r_peers import ONE_THREAD
from threadpoolctl import threadpool_limits
from timing import Plan, duration, timed

SECTIONS = {
    "peers": speed_peers.peers,
    "scaling": speed_peers.scaling,
    "costs": speed_costs.costs,
    "first-call": speed_costs.first_call,
    "methods": speed_peers.methods,
    "python": speed_operations.python,
    "metrics": speed_operations.metrics,
    "commands": speed_operations.commands,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS, help="sections")
    parser.add_argument("--trial", action="store_true", help="tiny sizes; leave the docs alone")
    arguments = parser.parse_args()
    plan = Plan(arguments.trial, Path(tempfile.gettempdir()) if arguments.trial else DOCS)
    warnings.filterwarnings("ignore", category=UserWarning)  # BGM rarely converges on large inputs
    os.environ |= ONE_THREAD  # for the commands that are started
    for name in arguments.only:
        with threadpool_limits(1):
            text, seconds = timed(lambda name=name: SECTIONS[name](plan))
        print(f"## {name} ({duration(seconds)})\n\n{text}\n", flush=True)
        if not plan.trial:
            write_block(DOCS / "speed.md", name, text)
            write_block(DOCS / "speed.md", "setting", setting())


if __name__ == "__main__":
    main()
