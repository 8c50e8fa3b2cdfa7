"""Writes a model so that a failure leaves what was at the path as it was."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from google.protobuf import text_format
from google.protobuf.message import EncodeError
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tfinst.errors import SaveError
from tfinst.saved import reading

_COMPANIONS = ("variables", "assets", "assets.extra", "debug", "keras_metadata.pb")
_FINGERPRINT = "fingerprint.pb"


def companions(file: Path) -> list[Path]:
    """What belongs to the SavedModel in a file, and goes along with it."""
    beside = (file.absolute().parent / name for name in _COMPANIONS)
    return [path for path in beside if path.exists()] if file.name in reading.SAVED_MODEL_FILES else []


def write(root: reading.Root, along: Sequence[Path], path: Path, overwrite: bool) -> None:
    is_folder = isinstance(root, SavedModel) and (path.suffix != ".pbtxt" or path.name in reading.SAVED_MODEL_FILES)
    file = path / "saved_model.pb" if is_folder and path.name not in reading.SAVED_MODEL_FILES else path
    try:
        target = (file.parent if is_folder else file).resolve()
        _require_room(target, is_folder, overwrite)
        data = _serialize(root, path, as_text=file.suffix == ".pbtxt")
        nearest = target if target.is_dir() else next(folder for folder in target.parents if folder.exists())
        with tempfile.TemporaryDirectory(dir=nearest, prefix=".tfinst-") as staging:
            new = Path(staging, "new")
            new.mkdir()
            with (new / file.name).open("wb") as stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            staying = [source.name for source in along if source.parent.resolve() == target]
            for source in along if is_folder and not staying else ():
                _copy(source, new / source.name)
            if target.is_dir():
                stale = {*reading.SAVED_MODEL_FILES, *_COMPANIONS, _FINGERPRINT}.difference(staying)
                _exchange(target, sorted(stale), new, Path(staging))
                return
            if target.exists():
                shutil.copymode(target, new / file.name)
            target.parent.mkdir(parents=True, exist_ok=True)
            (new if is_folder else new / file.name).replace(target)
    except SaveError:
        raise
    except OSError as error:
        about = f" ({error.filename})" if error.filename and ".tfinst-" not in str(error.filename) else ""
        raise SaveError(f"cannot save to {path}: {error.strerror or error}{about}") from error


def _require_room(target: Path, is_folder: bool, overwrite: bool) -> None:
    if not target.exists() or (is_folder and target.is_dir() and not any(target.iterdir())):
        return
    if target.is_dir() != is_folder:
        raise SaveError(f"{target} is a {'file' if is_folder else 'folder'}, and this model is saved as the other")
    if not overwrite:
        raise SaveError(f"{target} exists: pass overwrite=True to replace it")
    if is_folder and not any((target / name).exists() for name in reading.SAVED_MODEL_FILES):
        for name in _COMPANIONS:
            if (target / name).exists():
                raise SaveError(f"{target} is no SavedModel, so its {name!r} is not replaced: choose another folder")


def _serialize(root: reading.Root, path: Path, as_text: bool) -> bytes:
    too_large = SaveError(f"cannot save to {path}: the graph is over protobuf's limit of 2 GB")
    try:
        data = root.SerializeToString(deterministic=True)
    except (EncodeError, ValueError):
        raise too_large from None
    if as_text and len(data) <= reading.MAX_BYTES:
        known = type(root).FromString(data)
        known.DiscardUnknownFields()
        if known.ByteSize() != len(data):
            raise SaveError(f"cannot save to {path}: text would lose fields that this TensorFlow lacks; save as binary")
        data = text_format.MessageToString(root).encode()
    if len(data) > reading.MAX_BYTES:
        raise too_large
    return data


def _copy(source: Path, target: Path) -> None:
    """Content only: `copytree` would also carry over a read-only mode."""
    if source.is_dir():
        target.mkdir()
        for entry in source.iterdir():
            _copy(entry, target / entry.name)
    else:
        shutil.copyfile(source, target)


def _exchange(folder: Path, stale: Sequence[str], new: Path, aside: Path) -> None:
    """Swaps the model in a folder and leaves the other files there. Any failure is rolled back."""
    moves = [(folder / name, aside / name) for name in stale if os.path.lexists(folder / name)]
    moves += [(entry, folder / entry.name) for entry in sorted(new.iterdir())]
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.replace(source)
        raise
