"""Finding the signals, and their rates and units, in nested variables as MATLAB and NumPy save them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from edge_gslsf.arrays import Array
from edge_gslsf.recordings.channel import HEAD, MAX_CHANNELS, Column
from edge_gslsf.recordings.failures import spectrum
from edge_gslsf.recordings.rates import stated_rate, words

SHORTEST = 16  # shorter arrays are settings
KEPT_BYTES = 1 << 25  # from a larger file, only the variable in use stays in memory

Keys = tuple[Any, ...]
Loader = Callable[[], Mapping[str, Any]]


class Vector(NamedTuple):
    """A long variable of which only the start has been unpacked."""

    name: str
    size: int
    head: Array
    load: Loader

    def channel(self) -> Column:
        return Column(
            self.name,
            lambda: self.size,
            lambda start, stop: self.load()[self.name][start:stop].ravel(),
            self.head,
        )


def find_channels(variables: Iterable[Loader | Vector]) -> list[Column]:
    """The channels in the variables that each loader returns. It is called again for every read."""
    found: list[tuple[Keys, Column]] = []
    facts: dict[Keys, object] = {}
    complex_names = []
    for load in variables:
        if isinstance(load, Vector):
            found.append(((load.name,), load.channel()))
            continue
        for keys, leaf in _leaves(load(), ()):
            shape, kind = leaf.shape, leaf.dtype.kind
            if leaf.size == 1:
                facts[keys] = np.asarray(leaf).item()
            elif max(shape) >= SHORTEST and kind == "c":
                complex_names.append(_name(keys))
            elif max(shape) >= SHORTEST and kind in "fiu" and sum(n > 1 for n in shape) <= 2:
                columns = islice(_columns(load, keys, leaf), max(MAX_CHANNELS + 1 - len(found), 0))
                found += [(keys, channel) for channel in columns]
    if complex_names and not found:
        raise spectrum(f"'{complex_names[0]}' is complex")
    owners = [keys[:-1] for keys, _ in found]
    for keys, channel in found:
        _describe(channel, keys, facts, alone=owners.count(keys[:-1]) == 1)
    return [channel for _, channel in found]


def _leaves(node: Any, keys: Keys) -> Iterator[tuple[Keys, Any]]:
    if isinstance(node, Mapping):
        children: Iterable[Any] = (key for key in node if not key.startswith(("__", "#")))
    elif isinstance(node, list):
        children = range(len(node))
    elif not hasattr(node, "dtype"):
        if isinstance(node, str | int | float):
            yield keys, np.asarray(node)
        return
    elif node.dtype.names:
        children = node.dtype.names
    elif node.dtype.kind == "O":
        children = range(len(node)) if node.shape else ()
    else:
        if node.size and node.shape is not None:
            yield keys, node
        return
    for key in children:
        yield from _leaves(node[key], (*keys, key))


def _columns(load: Loader, keys: Keys, leaf: Any) -> Iterator[Column]:
    """A vector is one channel. In a matrix, time runs along the longer side."""
    shape = leaf.shape
    axis = int(np.argmax(shape))

    def cut(array: Any, index: Keys, start: int, stop: int) -> Array:
        return array[(*index[:axis], slice(start, stop), *index[axis:])]

    def reload_and_cut(index: Keys, start: int, stop: int) -> Array:
        node = load()
        for key in keys:
            node = node[key]
        return cut(node, index, start, stop)

    for number, index in enumerate(np.ndindex(*shape[:axis], *shape[axis + 1 :]), 1):
        name = _name(keys if leaf.size == shape[axis] else (*keys, number - 1)) or "1"
        head = np.array(cut(leaf, index, 0, HEAD))
        yield Column(name, lambda: shape[axis], partial(reload_and_cut, index), head, group=_name(keys[:-1]))


def _describe(channel: Column, keys: Keys, facts: Mapping[Keys, object], *, alone: bool) -> None:
    """Take the rate from the nearest struct that states one, and name and unit from the channel's own."""
    for depth in reversed(range(len(keys))):
        near = [(str(at[-1]), value) for at, value in facts.items() if at[:depth] == keys[:depth]]
        # `current_fs` beside `current` is that signal's rate and no other's.
        own = [(name, value) for name, value in near if keys[-1] and str(keys[-1]) in name]
        channel.sample_rate = channel.sample_rate or stated_rate(own) or stated_rate(near)
    for at, value in facts.items():
        if at[:-1] == keys[:-1] and isinstance(value, str) and value.strip():
            key = words(str(at[-1]).removeprefix(f"{keys[-1]}_"))
            if key in ("unit", "units", "y unit", "yunit"):
                channel.unit = value
            elif key in ("name", "channel name") and alone and len(keys) > 1:
                channel.name = value.strip()


def _name(keys: Keys) -> str:
    return ".".join(str(key + 1) if isinstance(key, int) else key for key in keys if key != "")
