"""The public name of `diagnostics.report`."""

from copulavb.diagnostics.report import write_report

__all__ = ["write_report"]
