"""Stubs of TensorFlow's protos, which mypy-protobuf writes from their descriptors."""

import importlib
import pkgutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

from tfinst.errors import GenerateError

_PACKAGES = ("example", "framework", "protobuf", "util")


def stubs(public: Iterable[str]) -> dict[str, str]:
    """By module: those of `public`, those of TensorFlow's core packages, and all that they hold."""
    packages = (importlib.import_module(f"tensorflow.core.{name}") for name in _PACKAGES)
    core = (
        found.name for package in packages for found in pkgutil.iter_modules(package.__path__, package.__name__ + ".")
    )
    files = [importlib.import_module(name).DESCRIPTOR for name in (*public, *core) if name.endswith("_pb2")]
    for file in files:
        files += [other for other in file.dependencies if other not in files]
    request = CodeGeneratorRequest(parameter="quiet,relax_strict_optional_primitives")
    for file in sorted(set(files), key=lambda file: file.name):
        proto = request.proto_file.add()
        file.CopyToProto(proto)
        proto.name = _path(file)
        proto.dependency[:] = map(_path, file.dependencies)
        if proto.name.startswith("tensorflow/"):
            request.file_to_generate.append(proto.name)
    command = [sys.executable, str(Path(__file__).with_name("_mypy_protobuf.py"))]
    plugin = subprocess.run(command, input=request.SerializeToString(), capture_output=True)
    if plugin.returncode:
        raise GenerateError(f"mypy-protobuf failed: {plugin.stderr.decode(errors='replace').splitlines()[-1]}")
    response = CodeGeneratorResponse.FromString(plugin.stdout)
    return {file.name.removesuffix(".pyi").replace("/", "."): file.content for file in response.file}


def module_of(file: object) -> str:
    """Not what the file's name suggests: `xla/...` is imported as `tensorflow.compiler.xla...`."""
    protos = (name for name in sorted(sys.modules) if name.endswith("_pb2"))
    return next(name for name in protos if vars(sys.modules[name]).get("DESCRIPTOR") is file)


def _path(file: object) -> str:
    """The plugin takes a file's path for its module's."""
    return module_of(file).removesuffix("_pb2").replace(".", "/") + ".proto"
