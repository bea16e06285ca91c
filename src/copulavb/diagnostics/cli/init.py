"""`copulavb init`"""

import shlex
from argparse import Namespace

from copulavb.scaffold import lay_out


def run(arguments: Namespace) -> None:
    written = lay_out(arguments.folder)
    print(f"Wrote {len(written)} files to {arguments.folder}. To run the benchmark:")
    print(f"  cd {shlex.quote(str(arguments.folder))} && snakemake --cores 8")
