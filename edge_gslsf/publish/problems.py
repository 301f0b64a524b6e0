"""What is wrong at present. Each problem is logged once, however often it is met."""

import logging

log = logging.getLogger(__name__)


class Problems:
    def __init__(self) -> None:
        self._standing: dict[str, str] = {}

    def report(self, subject: str, message: str) -> None:
        if self._standing.get(subject) != message:
            self._standing[subject] = message
            log.error("%s", message)

    def resolve(self, subject: str, message: str | None = None) -> None:
        if self._standing.pop(subject, None) and message:
            log.info("%s", message)

    def standing(self) -> list[str]:
        return list(self._standing.copy().values())
