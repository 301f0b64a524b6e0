"""`edge-gslsf run`."""

import os
from pathlib import Path
from typing import Annotated

import typer

ConfigPath = Annotated[Path, typer.Argument(metavar="CONFIG", help="The daemon's TOML configuration.")]


def run(path: ConfigPath) -> None:
    """Watch the configured points and alert over MQTT.

    SIGHUP loads the models again. SIGTERM or Ctrl-C stops it, as does the end of its files.
    """
    from edge_gslsf.daemon.signals import signalled

    with signalled() as requests:
        from edge_gslsf.daemon.config import load_config
        from edge_gslsf.daemon.systemd import logging_to_stderr

        config = load_config(path)
        _tune_process()
        with logging_to_stderr():
            from edge_gslsf.daemon.service import serve

            serve(path, config, requests)


def _tune_process() -> None:
    # A second of signal is too little to share out, and idle pools cost memory.
    for pool in ("OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ.setdefault(pool, "1")
    # Freeing one large block raises glibc's thresholds (see mallopt(3)). Without that, it returns each
    # verdict's scratch arrays to the kernel, and a sixth of the daemon's time goes to page faults.
    bytes(4 << 20)
