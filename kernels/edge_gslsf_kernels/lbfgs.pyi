from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

class Result(NamedTuple):
    x: NDArray[Any]
    loss: float
    iterations: int
    evaluations: int
    reason: Literal["gradient", "loss", "line search", "max_iter"]

def minimize(
    objective: Callable[[NDArray[Any]], tuple[float, NDArray[Any]]],
    start: NDArray[Any],
    *,
    max_iter: int,
    gradient_tol: float = ...,
    loss_tol: float = ...,
    memory: int = ...,
) -> Result: ...
