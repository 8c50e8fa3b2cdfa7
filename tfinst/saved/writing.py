"""Writes a model with the weights that it was loaded with, and destroys nothing that it does not replace."""

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from google.protobuf import text_format
from google.protobuf.message import DecodeError, EncodeError
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tfinst.errors import SaveError
from tfinst.saved import replacing
from tfinst.saved.origin import ASSETS, CHECKPOINT, Origin
from tfinst.saved.reading import MAX_BYTES, SAVED_MODEL_FILES, Root
from tfinst.saved.startup import assets

_FINGERPRINT = "fingerprint.pb"
# Keras 2 would build the replaced model's layers from it.
_KERAS_LAYERS = "keras_metadata.pb"
# Not any suffix, since `net_1.0` and `model.v2` are names for folders.
_FILE_SUFFIXES = (".pb", ".pbtxt", ".graphdef", ".meta", ".proto", ".prototxt", ".bin", ".txt")


class _RefusedError(Exception):
    """Its message follows "cannot save to PATH:"."""


def save(root: Root, meta_graph: MetaGraphDef, origin: Origin, path: Path, overwrite: bool) -> None:
    """`meta_graph` has the signatures that were given to a GraphDef."""
    names_graph = path.name in SAVED_MODEL_FILES
    try:
        is_lone = path.suffix in _FILE_SUFFIXES and not names_graph
        if isinstance(root, GraphDef) and meta_graph.signature_def and not is_lone:
            root = _as_saved_model(root, meta_graph)
        if isinstance(root, SavedModel) and (names_graph or path.suffix != ".pbtxt"):
            folder, name = (path.parent, path.name) if names_graph else (path, SAVED_MODEL_FILES[0])
            _save_folder(root, origin, _real(folder), name, overwrite)
        else:
            _save_file(root, origin, path, overwrite)
    except _RefusedError as error:
        raise SaveError(f"cannot save to {path}: {error}") from None
    except OSError as error:
        about = f" ({error.filename})" if error.filename and replacing.STAGING not in str(error.filename) else ""
        raise SaveError(f"cannot save to {path}: {error.strerror or error}{about}") from error


def _as_saved_model(graph: GraphDef, meta_graph: MetaGraphDef) -> SavedModel:
    root = SavedModel(saved_model_schema_version=1, meta_graphs=[meta_graph])
    root.meta_graphs[0].graph_def.CopyFrom(graph)
    if not meta_graph.meta_info_def.tags:
        root.meta_graphs[0].meta_info_def.tags.append("serve")
    return root


def _real(path: Path) -> Path:
    # For a loop of links, `Path.resolve` raises no OSError.
    real = Path(os.path.realpath(path))
    with contextlib.suppress(FileNotFoundError):
        real.stat()
    return real


def _save_file(root: Root, origin: Origin, path: Path, overwrite: bool) -> None:
    target = _real(path)
    _require_room(target, False, overwrite)
    if target.name in SAVED_MODEL_FILES:
        _require_own_weights(root, origin, target.parent, brings=False)
    data = _serialize(root, as_text=path.suffix == ".pbtxt")
    with replacing.staged(_nearest_folder(target)) as staging:
        _write(data, staging.new / target.name, replaces=target)
        target.parent.mkdir(parents=True, exist_ok=True)
        (staging.new / target.name).replace(target)


def _save_folder(root: SavedModel, origin: Origin, folder: Path, graph: str, overwrite: bool) -> None:
    _require_room(folder, True, overwrite)
    data = _serialize(root, as_text=graph.endswith(".pbtxt"))
    replacing.recover(folder)
    has_weights = origin.differing_in(folder) is None
    along = _along(origin, folder, has_weights)
    _require_own_weights(root, origin, folder, brings=not has_weights)
    files = [name for name in along if not name.endswith("/")]
    stale = [_FINGERPRINT, *SAVED_MODEL_FILES]
    if folder != origin.folder and not (has_weights and origin.weights):
        stale += [_KERAS_LAYERS, *(name for name in Origin.of(folder).weights if name.startswith(CHECKPOINT))]
    stale = [name for name in stale if name != graph and name not in files and os.path.lexists(folder / name)]
    old_graph = next((folder / name for name in SAVED_MODEL_FILES if (folder / name).exists()), None)
    _require_replaceable(folder, [*along, *stale, graph], is_model=old_graph is not None)

    with replacing.staged(_nearest_folder(folder)) as staging:
        for name in along:
            if name.endswith("/"):
                (staging.new / name).mkdir()
            elif origin.folder:
                _copy(origin.folder / name, staging.new / name, replaces=folder / name)
        if not has_weights and (fault := origin.fault()):
            raise _RefusedError(fault)
        _write(data, staging.new / graph, replaces=old_graph or folder / graph)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            staging.new.replace(folder)
            return
        with _subfolders([folder / name for name in along if name.endswith("/")]):
            if files or set(stale) - {_FINGERPRINT}:
                staging.switch([*files, *stale, graph])
            else:
                staging.move(leaving=stale, arriving=[graph])


def _along(origin: Origin, folder: Path, has_weights: bool) -> list[str]:
    """The names to copy from the model's own folder."""
    fault = origin.fault()
    if fault and not has_weights:
        raise _RefusedError(f"{fault}: put its weights back, or load it again")
    if fault or origin.folder is None or origin.folder == folder:
        return []
    left = {_FINGERPRINT, *SAVED_MODEL_FILES, *(origin.weights if has_weights else ())}
    # A model that is saved inside its own folder does not take an earlier save there along.
    inside = f"{folder.relative_to(origin.folder).as_posix()}/" if folder.is_relative_to(origin.folder) else "/"
    return [name for name in origin.files() if name not in left and not name.startswith(inside)]


def _require_room(target: Path, is_folder: bool, overwrite: bool) -> None:
    if not target.exists() or (is_folder and target.is_dir() and not any(target.iterdir())):
        return
    if not (target.is_dir() if is_folder else target.is_file()):
        found = "a folder" if target.is_dir() else "a file" if target.is_file() else "a device or pipe"
        raise _RefusedError(f"it is {found}, and this model is saved as a {'folder' if is_folder else 'file'}")
    if not overwrite:
        raise _RefusedError("it exists: pass overwrite=True to replace it")


def _require_own_weights(root: Root, origin: Origin, folder: Path, brings: bool) -> None:
    """Weights that a save would neither replace nor may delete must be those that the graph was loaded with."""
    meta_graphs = root.meta_graphs if isinstance(root, SavedModel) else ()
    there = Origin.of(folder)
    for kind in (CHECKPOINT, ASSETS) if any(map(assets, meta_graphs)) else (CHECKPOINT,):
        is_own = origin.has(kind) and (brings or origin.differing_in(folder) is None)
        if there.has(kind) and not is_own:
            part = folder / kind.partition("/")[0]
            raise _RefusedError(f"this model did not come with the weights in {part}: choose another folder")


def _require_replaceable(folder: Path, names: Sequence[str], is_model: bool) -> None:
    for name in names:
        path = folder / name
        # Writing through a link would change the files of whatever else uses them.
        if name.endswith("/"):
            if path.is_symlink() and any(other != name and other.startswith(name) for other in names):
                raise _RefusedError(f"{path} is a link, and a save does not write through it: remove the link")
            if os.path.lexists(path) and not path.is_dir():
                raise _RefusedError(f"{path} is in the way of a folder")
        elif path.is_dir():
            raise _RefusedError(f"{path} is in the way of a file")
        elif os.path.lexists(path) and not is_model:
            raise _RefusedError(f"it is no SavedModel, so its {name!r} is not replaced: choose another folder")


def _nearest_folder(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.is_dir())


@contextlib.contextmanager
def _subfolders(folders: Sequence[Path]) -> Iterator[None]:
    """Makes those that are missing, and removes them again on a failure."""
    with contextlib.ExitStack() as undo:
        for folder in folders:
            if not folder.exists():
                folder.mkdir()
                undo.callback(folder.rmdir)
        yield
        undo.pop_all()


def _serialize(root: Root, as_text: bool) -> bytes:
    too_large = _RefusedError("the graph is over protobuf's limit of 2 GB")
    try:
        data = root.SerializeToString(deterministic=True)
        if len(data) > MAX_BYTES:
            raise too_large
        # Protobuf writes messages that are nested more deeply than it reads.
        known = type(root).FromString(data)
    except (EncodeError, ValueError):
        raise too_large from None
    except DecodeError:
        raise _RefusedError("its attributes are nested too deeply for protobuf to read them back") from None
    if as_text:
        known.DiscardUnknownFields()
        if known.ByteSize() != len(data):
            raise _RefusedError("text would lose fields that this TensorFlow lacks; save as binary")
        data = text_format.MessageToString(root).encode()
    if len(data) > MAX_BYTES:
        raise too_large
    return data


def _write(data: bytes, file: Path, replaces: Path) -> None:
    file.write_bytes(data)
    _finish(file, replaces)


def _copy(source: Path, file: Path, replaces: Path) -> None:
    """A private file stays private, and a read-only one becomes writable. Its time is part of its stamp."""
    status = source.stat()
    file.touch(status.st_mode & 0o777 | 0o600)
    shutil.copyfile(source, file)
    with contextlib.suppress(OSError):
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    _finish(file, replaces)


def _finish(file: Path, replaces: Path) -> None:
    """Flush a file to the disk, and give it the owner and the permissions of the one that it replaces."""
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())
    if replaces.exists():
        if sys.platform != "win32":
            status = replaces.stat()
            with contextlib.suppress(OSError):
                os.chown(file, -1, status.st_gid)
                os.chown(file, status.st_uid, -1)
        shutil.copymode(replaces, file)
