"""A point's learning in place: its learner, kept on disk as it goes, and the model that results."""

import logging
from concurrent.futures import Future

from edge_gslsf.daemon.models import ModelFiles, Stored
from edge_gslsf.daemon.shared import Shared
from edge_gslsf.errors import InputError
from edge_gslsf.monitor.learning import Learner
from edge_gslsf.monitor.verdict import Verdict
from edge_gslsf.signal.format import SignalFormat
from edge_gslsf.state.plant import OfferedCondition

log = logging.getLogger(__name__)

# A kill loses this many seconds of learning at most, or this share of `learn_for` if that is less.
SAVE_SECONDS, SAVE_SHARE = 120.0, 0.05


class Learning:
    """For the verdict thread only. It hands every write to the disk thread."""

    def __init__(self, point: str, files: ModelFiles, stored: Stored, shared: Shared) -> None:
        self._point, self._files, self._stored, self._disk = point, files, stored, shared.disk
        self._learn_for = shared.config.points[point].learning_seconds
        self._save_every = min(SAVE_SECONDS, SAVE_SHARE * self._learn_for or SAVE_SECONDS)
        self.is_own, self.active = stored.is_own, stored.learning is not None
        self.model = None if self.active else stored.model  # the one that judges
        self._learner: Learner | None = None
        self._saving: Future[None] | None = None
        self._saved = stored.learning if self.active else stored.offers
        self._unsaved_seconds = 0.0

    def open(self, format: SignalFormat) -> None:
        """Learn from this signal, going on from what was learnt before if the two can be compared."""
        saved = self._learner.to_bytes() if self._learner else self._saved
        try:
            self._learner = self._resume(format, saved)
        except InputError as error:
            self._learner = self._resume(format, None)
            log.error("%s begins afresh: %s", self._point, str(error).partition(";")[0])
        if self._learner:
            self.model = self._learner.model
            if self.active and self._learner.done:  # it was killed in the moment of finishing
                self._finish()

    def add(self, verdict: Verdict, *, alarmed: bool) -> bool:
        """Take the next verdict, and say whether `model` has changed."""
        if not (learner := self._learner):
            return False
        if changed := learner.add(verdict, alarmed=alarmed):
            self.model = learner.model
            if learner.done:
                self._finish()
        self._unsaved_seconds += verdict.duration
        if self._unsaved_seconds >= self._save_every and (not self._saving or self._saving.done()):
            self.save()
        return changed

    def accept(self, condition: str) -> str:
        """Add an offered condition to the baseline, and return its description."""
        offered = {each.id: each.description for each in self.conditions}
        if not self._learner or condition not in offered:
            raise InputError(f"{self._point} offers no condition {condition!r}; 'status' lists those it does")
        self.model = self._learner.accept(int(condition))
        if not self.active:
            self.is_own = True
            self._disk.submit(self._files.save_accepted, self._stored, self.model)
        self.save()
        return offered[condition]

    def save(self) -> None:
        """Once the baseline is fixed, only its offers can change, and only a change is written."""
        self._unsaved_seconds = 0.0
        if not (self._learner and (self.active or self._saved or self._learner.offers)):
            return
        if (content := self._learner.to_bytes()) != self._saved:
            write = self._files.save_learner if self.active else self._files.save_offers
            self._saved, self._saving = content, self._disk.submit(write, self._stored, content)

    @property
    def share(self) -> float | None:
        """How much is learnt, from 0 to 1. None unless it is learning."""
        if not self.active:
            return None
        return round(self._learner.progress.share, 3) if self._learner else 0.0

    @property
    def sentence(self) -> str | None:
        if self._learner:
            return self._learner.progress.sentence
        return "Learning: waiting for signal." if self.active else None

    @property
    def conditions(self) -> tuple[OfferedCondition, ...]:
        offers = self._learner.offers if self._learner else []
        return tuple(OfferedCondition(str(offer.id), offer.sentence) for offer in offers)

    def _resume(self, format: SignalFormat, saved: bytes | None) -> Learner | None:
        if self.active:
            return Learner(format, self._learn_for, self._stored.model, saved)
        return Learner.watching(format, self.model, saved) if self.model and self.model.baseline else None

    def _finish(self) -> None:
        assert self.model
        self.active, self.is_own, self._saved = False, True, None
        self._disk.submit(self._files.save_learnt, self._stored, self.model)
