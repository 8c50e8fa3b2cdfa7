"""A script that runs mypy-protobuf as protoc would, under the protobuf that TensorFlow needs.

mypy-protobuf 4 and later install beside protobuf 4 and 5, but their entry point needs 6: it checks the version, and
says which editions it reads. Writing the stubs needs neither.
"""

import importlib
import inspect
import sys
from unittest import mock

from google.protobuf.compiler.plugin_pb2 import CodeGeneratorRequest, CodeGeneratorResponse

if __name__ == "__main__":
    with mock.patch("google.protobuf.runtime_version", create=True):
        plugin = importlib.import_module("mypy_protobuf.main")
    request, response = CodeGeneratorRequest.FromString(sys.stdin.buffer.read()), CodeGeneratorResponse()
    _, _, *flags = inspect.signature(plugin.generate_mypy_stubs).parameters
    plugin.generate_mypy_stubs(plugin.Descriptors(request), response, *(flag in request.parameter for flag in flags))
    sys.stdout.buffer.write(response.SerializeToString())
