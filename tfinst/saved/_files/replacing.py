"""Replaces several files of a folder in one step, so that a process that is killed leaves all the old or all the new.

No system call does that, so each file first becomes a link that leads through one other link, `current`, to its old
content. One rename turns `current` to the new content, and then the files take the links' places. The folder itself
stays, so it may be a mount point or someone's working directory, and its other files are never touched.
"""

import contextlib
import errno
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

STAGING = ".tfinst-"
_UNSUPPORTED = (errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


class Staging:
    """Files are written to `new` under the names that they are to have in the folder."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.parent
        self.old, self.new, self._current = path / "old", path / "new", path / "current"
        self.is_needed = False
        """Whether it holds the only copy of something that the folder had."""

    def switch(self, names: Sequence[str]) -> None:
        """Give these names what `new` has for them, or remove them. Readers start from the last name."""
        try:
            # The second time proves that a link to a folder can be replaced.
            for _ in range(2):
                self._link(self._current, self.old.name, is_folder=True)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
            self._current.unlink(missing_ok=True)
            self.move(leaving=names[::-1], arriving=names)
            return
        # Whoever may read the folder must be able to follow the links.
        with contextlib.suppress(OSError):
            shutil.copymode(self.folder, self.path)
        with self._undone_by(lambda: self._turn_to(self.old, names)):
            self._turn_to(self.new, names)

    def move(self, leaving: Sequence[str], arriving: Sequence[str]) -> None:
        """Plain renames, for one file or where there are no links. The last one completes the change."""
        moves = [(self.folder / name, self.old / name) for name in leaving]
        moves += [(self.new / name, self.folder / name) for name in arriving]
        moves = [move for move in moves if os.path.lexists(move[0])]
        begun: list[tuple[Path, Path]] = []

        def undo() -> None:
            if len(begun) < len(moves) or os.path.lexists(moves[-1][0]):
                for source, target in reversed(begun):
                    if not os.path.lexists(source):
                        target.replace(source)

        with self._undone_by(undo):
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                begun.append((source, target))
                source.replace(target)

    def settle(self) -> None:
        """Put each file of the current side in the place of its link."""
        names = {file.relative_to(side).as_posix() for side in (self.old, self.new) for file in side.rglob("*")}
        for name in filter(self._is_linked, sorted(names)):
            if os.path.lexists(self._current / name):
                (self._current / name).replace(self.folder / name)
            else:
                (self.folder / name).unlink()

    @contextlib.contextmanager
    def _undone_by(self, undo: Callable[[], None]) -> Iterator[None]:
        self.is_needed = True
        try:
            yield
        except BaseException:
            undo()
            self.is_needed = False
            raise
        self.is_needed = False

    def _turn_to(self, side: Path, names: Sequence[str]) -> None:
        if self._current.readlink().name != side.name:
            for name in names:
                if not self._is_linked(name):
                    _keep(self.folder / name, self._current / name)
                    self._link(self.folder / name, self._link_text(name))
            self._link(self._current, side.name, is_folder=True)
        self.settle()

    def _link(self, path: Path, text: str, is_folder: bool = False) -> None:
        link = self.path / "link"
        link.unlink(missing_ok=True)
        link.symlink_to(text, is_folder)
        link.replace(path)

    def _link_text(self, name: str) -> str:
        return "../" * name.count("/") + f"{self.path.name}/{self._current.name}/{name}"

    def _is_linked(self, name: str) -> bool:
        path = self.folder / name
        return path.is_symlink() and path.readlink() == Path(self._link_text(name))


def _keep(file: Path, twin: Path) -> None:
    """Give a file a second name, if it exists."""
    twin.parent.mkdir(parents=True, exist_ok=True)
    if file.is_symlink():
        twin.symlink_to(file.resolve())
    elif file.exists():
        try:
            os.link(file, twin)
        except OSError:
            shutil.copy2(file, twin)
