"""Figures for a paper, with one colour a method throughout."""
