"""Tells TensorFlow's file formats apart by their content, and reads them."""

import contextlib
import io
import os
import re
import zipfile
from pathlib import Path
from typing import TypeAlias

from google.protobuf import text_format
from google.protobuf.message import DecodeError, Message
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.framework.op_def_pb2 import OpDef, OpList
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tfinst.errors import LoadError
from tfinst.saved._files.origin import Origin
from tfinst.schema import describe

Root: TypeAlias = GraphDef | MetaGraphDef | SavedModel

MAX_BYTES = 2**31 - 1
SAVED_MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")

_EXPORT = "load it with Keras and write a SavedModel with model.export(folder)"
_CHECKPOINT = "a checkpoint, which holds weights and no graph: give its .meta file or a SavedModel"
_OTHER_FORMATS = {
    rb"\x89HDF": f"an HDF5 file, such as a Keras .h5 model: {_EXPORT}",
    rb"(?s:.{4})TFL3": "a TensorFlow Lite (.tflite) model: give the SavedModel that it was converted from",
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself: run `git lfs pull`",
    rb"model_checkpoint_path": _CHECKPOINT,
    rb"\x1f\x8b": "a gzip archive: unpack it first",
    rb"BZh\d1AY&SY|\xfd7zXZ\0|\x28\xb5\x2f\xfd|7z\xbc\xaf": "a compressed archive: unpack it first",
    rb"(?s:.{257})ustar(\x0000|  \0)": "a tar archive: unpack it first",
}
_CHECKPOINT_NAME = re.compile(r".*\.(index|data-\d+-of-\d+)")
# Blank lines and comments, then a field's name. No binary graph starts so.
_TEXT_START = re.compile(rb"(\xef\xbb\xbf)?(\s|#[^\r\n]*[\r\n])*[A-Za-z_]\w*\s*[:{<#\[]")
_OP_TYPE = re.compile(r"[A-Z_][\w>]*")


def read_source(path: Path) -> tuple[Root, Origin]:
    """The model at a path, and where its weights are."""
    try:
        file = _model_file(path)
        # The file in a model's folder may itself be a link, into a cache of files with other names.
        named = file if file.name in SAVED_MODEL_FILES or not file.is_file() else file.resolve()
    except OSError as error:
        raise LoadError(f"cannot read {path}: {error.strerror}") from error
    # Before the graph, so that weights which are exported in between count as changed.
    origin = Origin.of(named.parent) if named.name in SAVED_MODEL_FILES and file.is_file() else Origin()
    root = _read_proto(file, GraphDef, MetaGraphDef, SavedModel)
    assert isinstance(root, Root)
    return root, origin if isinstance(root, SavedModel) else Origin()


def read_model(path: str | os.PathLike[str]) -> Root:
    """The proto of a model's file or folder, binary or text, with all of a SavedModel's meta graphs."""
    return read_source(Path(path))[0]


def read_op_list(path: str | os.PathLike[str]) -> OpList:
    """The op definitions in a file, binary or text."""
    op_list = _read_proto(Path(path), OpList)
    assert isinstance(op_list, OpList)
    return op_list


def _model_file(path: Path) -> Path:
    """The path itself, or the file of the SavedModel in a folder."""
    if not path.is_dir():
        return path
    for name in SAVED_MODEL_FILES:
        if (path / name).is_file():
            return path / name
    if any(path.glob("*.index")):
        raise LoadError(f"{path} is {_CHECKPOINT}")
    # A server takes the version with the highest number.
    inner = sorted(
        (file.parent for name in SAVED_MODEL_FILES for file in path.glob(f"*/{name}")),
        key=lambda folder: (int(folder.name) if folder.name.isdecimal() else -1, folder.name),
    )
    raise LoadError(f"{path} is a folder with no saved_model.pb{f': try {inner[-1]}' if inner else ''}")


def _read_proto(path: Path, *kinds: type[Message]) -> Message:
    """The file as the first of the kinds that it makes sense as, whether it is binary or text."""
    data = _read_bytes(path)
    names = ("an " if kinds[0] is OpList else "a ") + describe.listed(kind.DESCRIPTOR.name for kind in kinds)
    parses = False
    for kind in kinds:
        with contextlib.suppress(DecodeError, UnicodeDecodeError):
            if _makes_sense(message := kind.FromString(data)):
                return message
            parses = parses or bool(message.ListFields())
            del message
    if _CHECKPOINT_NAME.fullmatch(path.name):
        raise LoadError(f"{path} is part of {_CHECKPOINT}")
    if _TEXT_START.match(data):
        return _parse_text(path, data, kinds, names)
    if parses:
        raise LoadError(f"{path} is not {names}: it holds another kind of proto, or is cut short")
    raise LoadError(f"{path} is not {names}, binary or UTF-8 text: it is cut short, damaged or of another format")


def _read_bytes(path: Path) -> bytes:
    try:
        if not path.exists() and Path(f"{path}.index").exists():
            raise LoadError(f"{path} is {_CHECKPOINT}")
        size = path.stat().st_size
        if not path.is_file():
            raise LoadError(f"{path} is not a regular file")
        with path.open("rb") as file:
            head = file.read(512)
        if head.startswith(b"PK\x03\x04"):
            raise LoadError(f"{path} is a zip archive{_advice_on_zip(path)}")
        for pattern, what in _OTHER_FORMATS.items():
            if re.match(pattern, head):
                raise LoadError(f"{path} is {what}")
        if size > MAX_BYTES:
            raise LoadError(f"{path} has {size:,} bytes, over protobuf's limit of 2 GB")
        if not size:
            raise LoadError(f"{path} is empty")
        return path.read_bytes()
    except OSError as error:
        raise LoadError(f"cannot read {path}: {error.strerror}") from error


def _advice_on_zip(path: Path) -> str:
    with contextlib.suppress(zipfile.BadZipFile, ValueError, NotImplementedError), zipfile.ZipFile(path) as archive:
        if "config.json" in archive.namelist() and not any(name.endswith(".pb") for name in archive.namelist()):
            return f", such as a .keras model: {_EXPORT}"
    return ": unpack it first"


def _parse_text(path: Path, data: bytes, kinds: tuple[type[Message], ...], names: str) -> Message:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise LoadError(f"{path}, line {line}: not UTF-8 text") from None
    faults = []
    for kind in kinds:
        try:
            message = text_format.Parse(text, kind())
        except text_format.ParseError as error:
            # The parser gives no place for a text that ends early.
            place = (error.GetLine() or text.count("\n") + 1, error.GetColumn() or 0)
            faults.append((place, re.sub(r"^\d+(:\d+)? : ('.*': )?", "", str(error), flags=re.DOTALL)))
        except RecursionError:
            raise LoadError(f"{path} is nested too deeply to be {names}") from None
        else:
            if _makes_sense(message, is_text=True):
                return message
            raise LoadError(f"{path} is an empty {kind.DESCRIPTOR.name}")
    # The kind that got furthest is the one that was meant.
    (line, _), cause = max(faults, key=lambda fault: fault[0])
    if len(kinds) > 1 and len({place for place, _ in faults}) == 1:
        cause = f"not {names} ({cause})"
    raise LoadError(f"{path}, line {line}: {cause[:300]}")


def _makes_sense(message: Message, is_text: bool = False) -> bool:
    """Almost any proto parses as almost any other, but then its op types are not names."""
    if isinstance(message, SavedModel):
        return any(_makes_sense(meta_graph, is_text) for meta_graph in message.meta_graphs)
    if isinstance(message, MetaGraphDef):
        return _makes_sense(message.graph_def, is_text)
    if isinstance(message, GraphDef):
        bodies = [message.node, *(function.node_def for function in message.library.function)]
        return any(is_text or (node.name and _OP_TYPE.fullmatch(node.op)) for nodes in bodies for node in nodes)
    return isinstance(message, OpList) and any(is_text or _is_definition(op) for op in message.op)


def _is_definition(op_def: OpDef) -> bool:
    return bool(_OP_TYPE.fullmatch(op_def.name)) and all(arg.name.isidentifier() for arg in op_def.input_arg)
