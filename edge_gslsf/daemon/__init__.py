"""The daemon: configuration, and the wiring of sources, monitors and outputs."""
