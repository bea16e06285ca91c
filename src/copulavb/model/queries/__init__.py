"""Events, conditionals and imputing: the questions that any fitted distribution answers."""

from copulavb.model.queries.methods import Queries

__all__ = ["Queries"]
