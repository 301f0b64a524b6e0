"""How kernels are compiled, and a cache for them that can never stop the program."""

import hashlib
import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])

# Fast arithmetic, less the flags that let the compiler assume there is no NaN or infinity.
FASTMATH = {"contract", "reassoc", "arcp", "nsz"}
OPTIONS = {"nogil": True, "fastmath": FASTMATH, "error_model": "numpy", "no_cfunc_wrapper": True}

# Numba watches a kernel's own file alone, and would miss a change to a helper in another.
SOURCES = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))).digest()

log = logging.getLogger(__name__)


class _Checksummed(CompileResultCacheImpl):
    """Stores machine code under zlib's checksum, so that damaged code is never run."""

    def reduce(self, result: Any) -> bytes:
        return zlib.compress(dumps(super().reduce(result)), 1)

    def rebuild(self, context: Any, payload: Any) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(payload)))


class _DisposableCache(FunctionCache):
    _impl_class = _Checksummed

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), SOURCES

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # The public method would first import all of Numba's compiler, which a cache hit does not need.
            rtsys.initialize(context)
            return self._load_overload(signature, context)
        except Exception as error:
            log.warning("the kernel cache in %s is damaged (%r); compiling again", self.cache_path, error)
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            super().save_overload(signature, result)
        except Exception as error:
            log.warning(
                "cannot write the kernel cache in %s (%s); starts will be slow", self.cache_path, error
            )


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: on first use, cached, and run without the GIL."""
    compiled: Any = njit(**OPTIONS)(function)
    try:
        compiled._cache = _DisposableCache(function)
    except RuntimeError:
        log.warning("no folder can hold the kernel cache; set NUMBA_CACHE_DIR to a writable one")
    return compiled


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    compiled: Any = njit(**OPTIONS, no_cpython_wrapper=True, forceinline=True)(function)
    return compiled
