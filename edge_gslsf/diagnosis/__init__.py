"""Verdicts on recordings, by streaming each through the pipeline that the daemon uses."""
