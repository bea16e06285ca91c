"""`python -m copulavb` is the `copulavb` command."""

from copulavb.diagnostics.cli import script

raise SystemExit(script())
