"""Counts the honest updates of real projects that the code rules hold."""
