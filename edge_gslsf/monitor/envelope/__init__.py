"""Impacts in the envelope: demodulated, sampled by angle, and traced to a part of a bearing."""
