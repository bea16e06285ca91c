"""Scores of fitted models. Methods only answer; every judgement of them is made here."""
