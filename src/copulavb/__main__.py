"""`python -m copulavb` is the `copulavb` command."""

from copulavb.cli import main

raise SystemExit(main())
