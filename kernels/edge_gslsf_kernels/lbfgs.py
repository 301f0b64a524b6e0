# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, cpow=True
"""Limited-memory BFGS with a strong-Wolfe line search (Nocedal and Wright, algorithms 3.5, 3.6 and 7.4).

Cython compiles this file where there is a C compiler. Elsewhere it runs as it is, with NumPy for the loops.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import cython
import numpy as np

COMPILED = cython.compiled

SUFFICIENT_DECREASE = cython.declare(cython.double, 1e-4)
CURVATURE = cython.declare(cython.double, 0.9)
MAX_TRIALS = cython.declare(cython.int, 25)
INFINITY = cython.declare(cython.double, np.inf)

Vector = cython.typedef(cython.double[::1])
Trial = cython.struct(step=cython.double, loss=cython.double, slope=cython.double)


class Result(NamedTuple):
    x: Any
    loss: float
    iterations: int
    evaluations: int
    reason: str


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def dot(a: Vector, b: Vector) -> float:
    if not cython.compiled:
        return float(a @ b)
    # Independent sums let the compiler vectorise without reordering the arithmetic.
    sums: cython.double[8] = [0, 0, 0, 0, 0, 0, 0, 0]
    whole: cython.Py_ssize_t = a.shape[0] // 8 * 8
    total: float = 0
    i: cython.Py_ssize_t
    lane: cython.Py_ssize_t
    for i in range(0, whole, 8):
        for lane in range(8):
            sums[lane] += a[i + lane] * b[i + lane]
    for i in range(whole, a.shape[0]):
        total += a[i] * b[i]
    for lane in range(8):
        total += sums[lane]
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def combine(out: Vector, a: Vector, factor: float, b: Vector) -> cython.void:
    i: cython.Py_ssize_t
    if cython.compiled:
        for i in range(out.shape[0]):
            out[i] = a[i] + factor * b[i]
    else:
        np.add(a, factor * b, out=out)


@cython.cfunc
def largest(a: Vector) -> float:
    if not cython.compiled:
        return float(np.abs(a).max())
    most: float = 0
    for i in range(a.shape[0]):
        most = max(most, abs(a[i]))
    return most


@cython.cfunc
def interpolate(a: Trial, b: Trial) -> float:
    """The minimum of the cubic through two trials, or their midpoint if it has none well between them."""
    width: float = b.step - a.step
    back: float = 0.5
    d1: float = a.slope + b.slope - 3 * (b.loss - a.loss) / width if width else 0
    if d1 * d1 >= a.slope * b.slope:
        d2: float = (d1 * d1 - a.slope * b.slope) ** 0.5 * (1 if width > 0 else -1)
        if b.slope - a.slope + 2 * d2 != 0:
            back = (b.slope + d2 - d1) / (b.slope - a.slope + 2 * d2)
    return b.step - width * (back if 0.05 < back < 0.95 else 0.5)


@cython.final
@cython.cclass
class History:
    """The latest steps and gradient changes, which stand in for the inverse Hessian."""

    steps: cython.double[:, ::1]
    changes: cython.double[:, ::1]
    curvatures: Vector
    weights: Vector
    count: cython.Py_ssize_t
    memory: cython.Py_ssize_t

    def __init__(self, memory: int, size: int) -> None:
        self.steps, self.changes = np.empty((memory, size)), np.empty((memory, size))
        self.curvatures, self.weights = np.empty(memory), np.empty(memory)
        self.count, self.memory = 0, memory

    @cython.cfunc
    def add(self, x: Vector, new_x: Vector, gradient: Vector, new_gradient: Vector) -> cython.void:
        slot: cython.Py_ssize_t = self.count % self.memory
        combine(self.steps[slot], new_x, -1, x)
        combine(self.changes[slot], new_gradient, -1, gradient)
        self.curvatures[slot] = dot(self.steps[slot], self.changes[slot])
        self.count = self.count + 1 if self.curvatures[slot] > 0 else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def descend(self, gradient: Vector, direction: Vector) -> cython.void:
        oldest: cython.Py_ssize_t = max(0, self.count - self.memory)
        i: cython.Py_ssize_t
        slot: cython.Py_ssize_t
        scale: float
        combine(direction, gradient, -2, gradient)
        for i in range(self.count - 1, oldest - 1, -1):
            slot = i % self.memory
            self.weights[slot] = dot(self.steps[slot], direction) / self.curvatures[slot]
            combine(direction, direction, -self.weights[slot], self.changes[slot])
        if self.count:
            slot = (self.count - 1) % self.memory
            scale = self.curvatures[slot] / dot(self.changes[slot], self.changes[slot])
        else:
            scale = dot(gradient, gradient) ** -0.5
        if cython.compiled:
            for i in range(direction.shape[0]):
                direction[i] *= scale
        else:
            direction *= scale
        for i in range(oldest, self.count):
            slot = i % self.memory
            scale = self.weights[slot] - dot(self.changes[slot], direction) / self.curvatures[slot]
            combine(direction, direction, scale, self.steps[slot])


@cython.final
@cython.cclass
class Search:
    """The accepted point, and the trial point on the line that leaves it."""

    objective: object
    trial_array: object
    x: Vector
    gradient: Vector
    direction: Vector
    trial_x: Vector
    trial_gradient: Vector
    loss: float
    trial_loss: float
    evaluations: cython.int

    def __init__(self, objective: Any, start: Any) -> None:
        self.objective, self.evaluations = objective, 0
        self.trial_array = np.array(start, dtype=np.float64, order="C")
        self.trial_x = self.trial_array.reshape(-1)
        self.x = self.trial_x.copy()
        self.gradient, self.direction = np.zeros((2, self.x.shape[0]))
        self.evaluate(0)
        self.accept()

    @cython.cfunc
    def evaluate(self, step: float) -> Trial:
        combine(self.trial_x, self.x, step, self.direction)
        loss, gradient = self.objective(self.trial_array)
        self.trial_loss = float(loss)
        self.trial_gradient = np.ascontiguousarray(gradient, dtype=np.float64).reshape(self.x.shape[0])
        self.evaluations += 1
        return Trial(step=step, loss=self.trial_loss, slope=dot(self.trial_gradient, self.direction))

    @cython.cfunc
    def accept(self) -> cython.void:
        self.x[:] = self.trial_x
        self.gradient[:] = self.trial_gradient
        self.loss = self.trial_loss

    @cython.cfunc
    def find_step(self) -> cython.bint:
        """Leave the trial point where the strong Wolfe conditions hold; false if there is no such step."""
        start: Trial = Trial(step=0, loss=self.loss, slope=dot(self.gradient, self.direction))
        low: Trial = start
        high: Trial = Trial(step=INFINITY, loss=0, slope=0)
        step: float = 1
        for _ in range(MAX_TRIALS):
            trial: Trial = self.evaluate(step)
            if not trial.loss <= min(low.loss, start.loss + SUFFICIENT_DECREASE * step * start.slope):
                high = trial
            elif abs(trial.slope) <= -CURVATURE * start.slope:
                return True
            else:
                if trial.slope * (high.step - low.step) >= 0:
                    high = low
                low = trial
            step = interpolate(low, high) if high.step < INFINITY else 4 * step
        return False


def minimize(
    objective: Callable[[Any], tuple[float, Any]],
    start: Any,
    *,
    max_iter: cython.int,
    gradient_tol: float = 1e-6,
    loss_tol: float = 1e-9,
    memory: int = 10,
) -> Result:
    """Minimise `objective(x) -> (loss, gradient)`, where `x` and the gradient have the shape of `start`.

    The result's `reason` is "gradient" (no entry above `gradient_tol`), "loss" (a step gained less than
    `loss_tol` of it), "line search" (rounding hides any further gain) or "max_iter".
    """
    search: Search = Search(objective, start)
    history: History = History(memory, search.x.shape[0])
    iterations: cython.int = 0
    gain: float = INFINITY
    if not abs(search.loss) < INFINITY:
        raise FloatingPointError("the loss is not finite at the starting point")
    while True:
        if largest(search.gradient) <= gradient_tol:
            reason = "gradient"
            break
        if gain <= loss_tol * max(abs(search.loss), 1):
            reason = "loss"
            break
        if iterations >= max_iter:
            reason = "max_iter"
            break
        with cython.nogil:
            history.descend(search.gradient, search.direction)
        if not search.find_step():
            reason = "line search"
            break
        history.add(search.x, search.trial_x, search.gradient, search.trial_gradient)
        gain = search.loss - search.trial_loss
        search.accept()
        iterations += 1
    x = np.asarray(search.x).reshape(np.shape(start))
    return Result(x, search.loss, iterations, search.evaluations, reason)
