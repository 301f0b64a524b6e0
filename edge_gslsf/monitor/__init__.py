"""The path from samples to verdicts and alarms. Pure: no clock, no files, no network."""
