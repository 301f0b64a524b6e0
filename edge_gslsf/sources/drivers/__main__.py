"""A capture process. It sends what its driver yields to standard output, and a string if the driver fails."""

import ctypes
import json
import marshal
import os
import signal
import sys
import time
from contextlib import closing
from importlib import import_module
from typing import Any

from edge_gslsf.sources.drivers import LENGTH_BYTES

PR_SET_PDEATHSIG = 1


def main(parent: str, driver: str, job: str, request: str) -> None:
    # Only the kernel can end a process that hangs in a driver once its parent has been killed.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != int(parent):
        return
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
    # Vendors' libraries print; that must not land among the samples.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(message: tuple[Any, ...] | str) -> None:
        body = marshal.dumps(message)
        output.write(len(body).to_bytes(LENGTH_BYTES) + body)
        output.flush()

    try:
        work = getattr(import_module(f"{__package__}.{driver}"), job)
        with closing(work(**json.loads(request))) as items:
            for item in items:
                # The raw clock is neither stepped nor slewed by time synchronisation.
                stamp = (time.clock_gettime(time.CLOCK_MONOTONIC_RAW),) if type(item) is tuple else ()
                send((*item, *stamp))
    except ModuleNotFoundError as error:
        send(f"the package {error.name} is not installed; run: pip install 'edge-gslsf[daq]'")
    except Exception as error:  # daqhats raises bare exceptions
        send(" ".join(str(error).split()) or repr(error))


main(*sys.argv[1:])
