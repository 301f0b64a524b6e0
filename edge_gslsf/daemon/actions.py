"""Answering the control socket: what users ask of a running daemon, and have it do."""

import logging
import queue
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from edge_gslsf.daemon.models import Stored, ready_model
from edge_gslsf.daemon.point import WatchedPoint
from edge_gslsf.daemon.shared import Shared
from edge_gslsf.errors import InputError
from edge_gslsf.state.baselines import BaselineFolder
from edge_gslsf.state.control import RELEARN_REASON, UNDONE, annotate
from edge_gslsf.state.plant import Action, Plant
from edge_gslsf.state.requests import Request

log = logging.getLogger(__name__)

Result = TypeVar("Result")


class Actions:
    """`answer` runs on a request's own thread, and hands each step to the disk thread or the verdict thread.

    The verdict thread calls `attend` to do its steps, none of which waits for the disk.
    """

    def __init__(self, points: dict[str, WatchedPoint], plant: Callable[[], Plant], shared: Shared) -> None:
        self._points, self._plant, self._shared = points, plant, shared
        self._steps: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()

    def attend(self) -> None:
        while not self._steps.empty():
            step, outcome = self._steps.get()
            try:
                outcome.set_result(step())
            except Exception as error:  # it is the request's failure, and monitoring goes on
                outcome.set_exception(error)

    def answer(self, request: Request) -> Any:
        if request.verb == "plant":
            return self._between_verdicts(self._plant)
        if request.verb == "unsaved":
            return self._shared.history.unsaved(request.point)
        if (point := self._points.get(request.point)) is None:
            known = ", ".join(self._points)
            raise InputError(f"the daemon has no point {request.point!r}; choose from {known}, or restart it")
        if request.verb == "live":
            return self._between_verdicts(point.live)
        action = self._act(point, request)
        log.info("%s: %s by a user: %r", point.name, action.kind, action.text)
        self._shared.history.record(action)
        self._on_disk(self._shared.history.flush)
        return action.text

    def _act(self, point: WatchedPoint, request: Request) -> Action:
        files = point.files
        match request.verb:
            case "relearn":
                stored = self._change(point, lambda: files.change(BaselineFolder.begin_learning))
                ended = self._between_verdicts(lambda: point.end_alarms(RELEARN_REASON))
                learns = stored.learning is not None
                text = "It learns its baseline again." if learns else "It learns nothing, as learn_for is 0."
                return Action(point=point.name, kind="relearn", text="Its alarms are ended. " * ended + text)
            case "undo":
                self._change(point, lambda: files.change(BaselineFolder.undo))
                return Action(point=point.name, kind="undo", text=UNDONE)
            case "accept":
                condition = self._between_verdicts(lambda: point.accept(request.text))
                return Action(point=point.name, kind="accept", text=f"Accepted as healthy: {condition}")
            case "model":
                model = ready_model(Path(request.text))
                point.check(model)
                self._change(point, lambda: files.install(model))
                return Action(point=point.name, kind="model", text=f"The model is now {model.digest:.12}.")
            case _:
                return self._on_disk(lambda: annotate(self._shared.config.state_dir, request))

    def _change(self, point: WatchedPoint, change_files: Callable[[], Stored]) -> Stored:
        """The files change first, so a kill at any moment leaves the change whole or not begun."""

        def change() -> tuple[Stored, Future[None]]:
            stored = change_files()
            return stored, self.hand_over(lambda: point.adopt(stored))

        stored, adopted = self._on_disk(change)
        adopted.result()
        return stored

    def hand_over(self, step: Callable[[], Result]) -> "Future[Result]":
        """Have the verdict thread take a step between two blocks. Steps are taken in order."""
        outcome: Future[Result] = Future()
        self._steps.put((step, outcome))
        return outcome

    def _between_verdicts(self, step: Callable[[], Result]) -> Result:
        return self.hand_over(step).result()

    def _on_disk(self, step: Callable[[], Result]) -> Result:
        return self._shared.disk.submit(step).result()
