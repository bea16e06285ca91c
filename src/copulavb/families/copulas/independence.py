"""The independence copula: c = 1. The sweeps skip its edges, so it has no kernels."""

from copulavb.families.copulas.family import CopulaFamily

INDEPENDENCE = CopulaFamily("independence", lambda: 0, lambda: 0, lambda *_: (), tau_cap=0.0)
