"""What a point has learnt or been given in place, and the version before that, for `undo`."""

from pathlib import Path

from edge_gslsf.atomic import replacing
from edge_gslsf.errors import InputError


class BaselineFolder:
    """`baselines/POINT/`. Only the holder of the state folder's lock may change it, from one thread."""

    def __init__(self, state_dir: Path, point: str) -> None:
        self._point = point
        self._folder = state_dir / "baselines" / point
        self._previous = self._folder / "previous"
        self.model = self._folder / "model.npz"  # judges in place of the configured model
        self.learning = self._folder / "learning"  # there while the point learns; empty to begin afresh
        self.offers = self._folder / "offers"  # the conditions met since, that a user may accept
        self.replaces = self._folder / "replaces"  # the hash of the configured model that these belong to

    @property
    def can_undo(self) -> bool:
        return self._previous.is_dir()

    def write(self, path: Path, content: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)

    def keep_for_undo(self) -> None:
        """A baseline that is only half learnt never pushes out a whole one."""
        if not (self.learning.exists() and self.can_undo):
            self._put(self._contents(self._folder), self._previous)

    def begin_learning(self) -> None:
        self.keep_for_undo()
        self.write(self.learning, b"")
        self.replaces.unlink(missing_ok=True)

    def give_way(self) -> None:
        """The configuration names a new model, which judges from now on."""
        if self.model.exists() or self.learning.exists():
            self.keep_for_undo()
        self._put({}, self._folder)

    def undo(self) -> None:
        """Swap the present version with the previous one."""
        if not self.can_undo:
            raise InputError(f"{self._point} has no earlier baseline, so there is nothing to undo")
        present = self._contents(self._folder)
        self._put(self._contents(self._previous), self._folder)
        self._put(present, self._previous)
        self.replaces.unlink(missing_ok=True)

    def _contents(self, folder: Path) -> dict[str, bytes]:
        paths = folder / self.model.name, folder / self.learning.name
        return {path.name: path.read_bytes() for path in paths if path.exists()}

    def _put(self, contents: dict[str, bytes], folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in self.model.name, self.learning.name:
            if name in contents:
                self.write(folder / name, contents[name])
            else:
                (folder / name).unlink(missing_ok=True)
