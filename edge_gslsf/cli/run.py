"""`edge-gslsf run`."""

import os
import platform
import sys
from pathlib import Path
from typing import Annotated

import typer

from edge_gslsf.errors import InputError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
SCRATCH_BYTES = 4 << 20

ConfigPath = Annotated[Path, typer.Argument(metavar="CONFIG", help="The daemon's TOML configuration.")]
PointName = Annotated[str, typer.Argument(metavar="POINT", help="A point's name in the configuration.")]


def run(path: ConfigPath) -> None:
    """Watch the configured points and alert over MQTT.

    SIGHUP loads the models again. SIGTERM or Ctrl-C stops it, as does the end of its files.
    """
    if sys.platform == "win32":
        raise InputError("run needs Linux; on this computer use record, train and diagnose")
    from edge_gslsf.daemon.signals import signalled

    with signalled() as signals:
        from edge_gslsf.daemon.config import load_config
        from edge_gslsf.daemon.systemd import logging_to_stderr

        config = load_config(path)
        _tune_process()
        with logging_to_stderr():
            from edge_gslsf.daemon.service import serve

            serve(path, config, signals)


def _tune_process() -> None:
    import ctypes

    # A second of signal is too little to share out, and idle pools cost memory.
    for pool in ("OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
        os.environ.setdefault(pool, "1")
    # By default glibc hands each verdict's scratch arrays back to the kernel, and the next verdict
    # faults them in again. These settings of mallopt(3) have it keep them.
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, SCRATCH_BYTES)
        mallopt(M_TRIM_THRESHOLD, 2 * SCRATCH_BYTES)
