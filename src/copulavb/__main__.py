"""`python -m copulavb` is the `copulavb` command."""

from copulavb.cli import script

raise SystemExit(script())
