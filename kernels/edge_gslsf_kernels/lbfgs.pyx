# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Limited-memory BFGS with a strong-Wolfe line search (Nocedal and Wright, algorithms 3.5, 3.6 and 7.4)."""

from collections import namedtuple

import numpy as np

from libc.math cimport INFINITY, fabs, fmax, fmin, isfinite, sqrt

Result = namedtuple("Result", "x loss iterations evaluations reason", module=__name__)

cdef double SUFFICIENT_DECREASE = 1e-4
cdef double CURVATURE = 0.9
cdef int MAX_TRIALS = 25


cdef struct Trial:
    double step
    double loss
    double slope


cdef double dot(const double[::1] a, const double[::1] b) noexcept nogil:
    # Independent sums let the compiler vectorise without reordering the arithmetic.
    cdef double[8] sums = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t i, lane, whole = a.shape[0] // 8 * 8
    cdef double total = 0
    for i in range(0, whole, 8):
        for lane in range(8):
            sums[lane] += a[i + lane] * b[i + lane]
    for i in range(whole, a.shape[0]):
        total += a[i] * b[i]
    for lane in range(8):
        total += sums[lane]
    return total


cdef void combine(double[::1] out, const double[::1] a, double factor, const double[::1] b) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        out[i] = a[i] + factor * b[i]


cdef double largest(const double[::1] a) noexcept nogil:
    cdef double most = 0
    cdef Py_ssize_t i
    for i in range(a.shape[0]):
        if fabs(a[i]) > most:
            most = fabs(a[i])
    return most


cdef double interpolate(Trial a, Trial b) noexcept nogil:
    """The minimum of the cubic through two trials, or their midpoint if that lies near an end."""
    cdef double width = b.step - a.step
    cdef double d1 = a.slope + b.slope - 3 * (b.loss - a.loss) / width
    cdef double d2 = sqrt(d1 * d1 - a.slope * b.slope) * (1 if width > 0 else -1)
    cdef double back = (b.slope + d2 - d1) / (b.slope - a.slope + 2 * d2)
    return b.step - width * (back if 0.05 < back < 0.95 else 0.5)


cdef class History:
    """The latest steps and gradient changes, which stand in for the inverse Hessian."""

    cdef double[:, ::1] steps, changes
    cdef double[::1] curvatures, weights
    cdef Py_ssize_t count, memory

    def __init__(self, memory, size):
        self.steps, self.changes = np.empty((memory, size)), np.empty((memory, size))
        self.curvatures, self.weights = np.empty(memory), np.empty(memory)
        self.memory = memory

    cdef void add(self, double[::1] x, double[::1] new_x, double[::1] g, double[::1] new_g) noexcept nogil:
        cdef Py_ssize_t slot = self.count % self.memory
        combine(self.steps[slot], new_x, -1, x)
        combine(self.changes[slot], new_g, -1, g)
        self.curvatures[slot] = dot(self.steps[slot], self.changes[slot])
        self.count = self.count + 1 if self.curvatures[slot] > 0 else 0

    cdef void descend(self, double[::1] gradient, double[::1] direction) noexcept nogil:
        cdef Py_ssize_t i, slot, oldest = max(0, self.count - self.memory)
        cdef double scale
        combine(direction, gradient, -2, gradient)
        for i in range(self.count - 1, oldest - 1, -1):
            slot = i % self.memory
            self.weights[slot] = dot(self.steps[slot], direction) / self.curvatures[slot]
            combine(direction, direction, -self.weights[slot], self.changes[slot])
        if self.count:
            slot = (self.count - 1) % self.memory
            scale = self.curvatures[slot] / dot(self.changes[slot], self.changes[slot])
        else:
            scale = 1 / sqrt(dot(gradient, gradient))
        for i in range(direction.shape[0]):
            direction[i] *= scale
        for i in range(oldest, self.count):
            slot = i % self.memory
            scale = self.weights[slot] - dot(self.changes[slot], direction) / self.curvatures[slot]
            combine(direction, direction, scale, self.steps[slot])


cdef class Search:
    """The accepted point, and the trial point on the line that leaves it."""

    cdef object objective, trial_array
    cdef double[::1] x, gradient, direction, trial_x, trial_gradient
    cdef double loss, trial_loss
    cdef int evaluations

    def __init__(self, objective, start):
        self.objective = objective
        self.trial_array = np.array(start, dtype=np.float64, order="C")
        self.trial_x = self.trial_array.reshape(-1)
        self.x = self.trial_x.copy()
        self.gradient, self.direction = np.zeros((2, self.x.shape[0]))
        self.evaluate(0)
        self.accept()

    cdef Trial evaluate(self, double step) except *:
        combine(self.trial_x, self.x, step, self.direction)
        self.trial_loss, gradient = self.objective(self.trial_array)
        self.trial_gradient = np.ascontiguousarray(gradient, dtype=np.float64).reshape(self.x.shape[0])
        self.evaluations += 1
        return Trial(step, self.trial_loss, dot(self.trial_gradient, self.direction))

    cdef void accept(self) except *:
        self.x[:] = self.trial_x
        self.gradient[:] = self.trial_gradient
        self.loss = self.trial_loss

    cdef bint find_step(self) except -1:
        """Leave the trial point where the strong Wolfe conditions hold; false if there is no such step."""
        cdef Trial start = Trial(0, self.loss, dot(self.gradient, self.direction))
        cdef Trial low = start, high = Trial(INFINITY, 0, 0), trial
        cdef double step = 1
        for _ in range(MAX_TRIALS):
            trial = self.evaluate(step)
            if not trial.loss <= fmin(low.loss, start.loss + SUFFICIENT_DECREASE * step * start.slope):
                high = trial
            elif fabs(trial.slope) <= -CURVATURE * start.slope:
                return True
            else:
                if trial.slope * (high.step - low.step) >= 0:
                    high = low
                low = trial
            step = interpolate(low, high) if isfinite(high.step) else 4 * step
        return False


def minimize(objective, start, *, int max_iter, double gradient_tol=1e-6, double loss_tol=1e-9, int memory=10):
    """Minimise `objective(x) -> (loss, gradient)`, where `x` and the gradient have the shape of `start`.

    The result's `reason` is "gradient" (no entry above `gradient_tol`), "loss" (a step gained less than
    `loss_tol` of it), "line search" (rounding hides any further gain) or "max_iter".
    """
    cdef Search search = Search(objective, start)
    cdef History history = History(memory, search.x.shape[0])
    cdef int iterations = 0
    cdef double gain = INFINITY
    if not isfinite(search.loss):
        raise FloatingPointError("the loss is not finite at the starting point")
    while True:
        if largest(search.gradient) <= gradient_tol:
            reason = "gradient"
            break
        if gain <= loss_tol * fmax(fabs(search.loss), 1):
            reason = "loss"
            break
        if iterations >= max_iter:
            reason = "max_iter"
            break
        with nogil:
            history.descend(search.gradient, search.direction)
        if not search.find_step():
            reason = "line search"
            break
        history.add(search.x, search.trial_x, search.gradient, search.trial_gradient)
        gain = search.loss - search.trial_loss
        search.accept()
        iterations += 1
    return Result(np.asarray(search.x).reshape(np.shape(start)), search.loss, iterations, search.evaluations, reason)
