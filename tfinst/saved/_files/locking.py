"""Lets one writer at a time work on a path, and clears away what a killed one left."""

import contextlib
import errno
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from tfinst.saved._files.replacing import STAGING, Staging

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP)


@contextlib.contextmanager
def staged(target: Path) -> Iterator[Staging]:
    """Waits for the target's other writers. Gives a hidden place in the target, or in the nearest folder above it."""
    while True:
        folder = _nearest_folder(target)
        with _turn(folder, target):
            if _nearest_folder(target) != folder:
                continue
            # A writer that began before this folder was made has worked further up.
            for above in folder.parents:
                with contextlib.suppress(OSError):
                    if any(above.glob(f"{_prefix(above, target)}*")):
                        with _turn(above, target):
                            pass
            staging = Staging(Path(tempfile.mkdtemp(dir=folder, prefix=_prefix(folder, target))))
            try:
                staging.new.mkdir()
                staging.old.mkdir()
                yield staging
            finally:
                if not staging.is_needed:
                    shutil.rmtree(staging.path, ignore_errors=True)
            return


def _nearest_folder(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.is_dir())


def _prefix(folder: Path, target: Path) -> str:
    """Of the hidden names that a target's writers use in a folder. Those of other targets are left alone."""
    return STAGING if folder == target else f"{STAGING}{zlib.crc32(os.fsencode(target.relative_to(folder))):08x}-"


@contextlib.contextmanager
def _turn(folder: Path, target: Path) -> Iterator[None]:
    prefix = _prefix(folder, target)
    with _locked(folder / f"{prefix}lock"):
        leftovers = [Staging(path) for path in folder.glob(prefix + "[a-z0-9_]" * 8) if not path.is_symlink()]
        for leftover in leftovers:
            leftover.settle()
            shutil.rmtree(leftover.new, ignore_errors=True)
        yield
        # Until now, `old` may have held the only copy of a model.
        for leftover in leftovers:
            shutil.rmtree(leftover.path, ignore_errors=True)


@contextlib.contextmanager
def _locked(file: Path) -> Iterator[None]:
    """The system frees the lock of a killed process. The file goes with the lock, so that no model keeps one."""
    with contextlib.ExitStack() as release:
        if sys.platform == "win32":
            descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_TEMPORARY)
            release.callback(os.close, descriptor)
            msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
        else:
            while True:
                descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW)
                release.callback(os.close, descriptor)
                with contextlib.suppress(OSError):
                    # The next writer may be another user.
                    os.fchmod(descriptor, 0o666)
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                    # A process that was forked meanwhile would hold it past the close.
                    release.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
                except OSError as error:
                    if error.errno not in _NO_LOCKS:
                        raise
                # The last holder has removed the file that this one waited for.
                with contextlib.suppress(FileNotFoundError):
                    if os.path.samestat(os.fstat(descriptor), file.stat()):
                        break
                release.close()
            release.callback(file.unlink, missing_ok=True)
        yield
