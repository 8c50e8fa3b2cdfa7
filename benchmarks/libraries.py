"""What our stubs add to mypy's report on libraries that others wrote. This one downloads packages.

mypy checks each library, untyped functions included, with no stubs, with types-tensorflow and with ours. An error is
added if the run with no stubs has none of its code on its line. Run this module to list those that ours add.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from mypy import build, nodes
from mypy.main import process_options
from mypy.server.subexpr import get_subexpressions
from mypy.types import AnyType, get_proper_type

from benchmarks.environments import python_with
from benchmarks.measure import ROOT, Result
from tests.support.tools import BASELINE

ON_TENSORFLOW = {"gpflow": "2.11.2", "trieste": "4.6.1", "tf2onnx": "1.17.0"}
ON_KERAS = {"keras_hub": "0.32.0", "autokeras": "3.0.0"}
LIBRARIES = ON_TENSORFLOW | ON_KERAS
# Its decorators are on much of gpflow and trieste. Where it is missing, all that they decorate is Any.
TYPED_DEPENDENCY = "check_shapes==1.1.1"
OURS = ROOT / "tfinst-tensorflow"
_PUBLIC = re.compile(r"(tensorflow|keras)\.(?!python\.|src\.)")


class Error(NamedTuple):
    file: str
    line: int
    code: str
    message: str


class Call(NamedTuple):
    """A call of a public name of TensorFlow or Keras, spelt from an import, as `ops.sum(...)` is."""

    file: str
    line: int
    name: str
    is_rejected: bool
    is_any: bool
    takes_any: bool
    """An argument is Any, or a display that holds Any. It might be ragged, so no stub can tell the result."""


class Report(NamedTuple):
    errors: list[Error]
    calls: list[Call]


_Found = TypeVar("_Found", Error, Call)


def results() -> Iterator[Result]:
    with _sources() as folder:
        ours, theirs = _added(folder, OURS, BASELINE)
        alone = _check(folder, ON_TENSORFLOW, OURS).calls
    for group in (*([library] for library in ON_TENSORFLOW), ON_KERAS):
        added, baseline = (len(_within(group, report.errors)) for report in (ours, theirs))
        yield Result(f"errors added on {' and '.join(group)}", added, "by types-tensorflow", baseline, unit="errors")
    yield from _shares("", _within(ON_TENSORFLOW, ours.calls), rejected=0.01, untyped=0.08)
    yield from _shares(", types-tensorflow", _within(ON_TENSORFLOW, theirs.calls))
    yield from _shares(", without check-shapes", alone)
    yield from _shares(", on Keras 3", _within(ON_KERAS, ours.calls), rejected=0.005)


def _shares(
    label: str, calls: list[Call], rejected: float | None = None, untyped: float | None = None
) -> Iterator[Result]:
    typed = [call for call in calls if not call.takes_any]
    for work, count, baseline, among, aim in (
        ("rejected", sum(call.is_rejected for call in calls), "all calls", calls, rejected),
        ("that give Any", sum(call.is_any for call in calls), "all calls", calls, untyped),
        ("that give Any", sum(call.is_any for call in typed), "those that take no Any", typed, None),
    ):
        yield Result(f"calls {work}{label}", count, baseline, len(among), aim, "calls")


def _within(libraries: Collection[str], found: list[_Found]) -> list[_Found]:
    return [each for each in found if Path(each.file).parts[0] in libraries]


@contextmanager
def _sources() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _install(folder / "source", *(f"{library}=={version}" for library, version in LIBRARIES.items()))
        _install(folder / "typed", TYPED_DEPENDENCY)
        yield folder


def _added(folder: Path, *stubs: Path) -> list[Report]:
    plain, *reports = (
        _check(folder, LIBRARIES, folder / "typed", *paths) for paths in ([], *([each] for each in stubs))
    )
    known = {error[:3] for error in plain.errors}
    return [report._replace(errors=[error for error in report.errors if error[:3] not in known]) for report in reports]


def _install(target: Path, *requirements: str) -> None:
    options = ("--quiet", "--no-deps", f"--python={sys.executable}", f"--target={target}")
    subprocess.run([sys.executable, "-m", "uv", "pip", "install", *options, *requirements], check=True)


def _check(folder: Path, libraries: Collection[str], *stubs: Path) -> Report:
    source = folder / "source"
    with tempfile.TemporaryDirectory() as environment:
        flags = ["--config-file=", "--ignore-missing-imports", "--check-untyped-defs", "--no-incremental", "-O=json"]
        flags += [f"--python-executable={python_with(Path(environment), *stubs)}", "--cache-dir=/dev/null"]
        files, options = process_options([*flags, *(str(source / library) for library in libraries)])
        options.preserve_asts = options.export_types = True
        result = build.build(files, options)
    errors = [
        Error(str(Path(found["file"]).resolve().relative_to(source)), found["line"], found["code"], found["message"])
        for found in map(json.loads, result.errors)
        if found["severity"] == "error"
    ]
    calls = [
        call
        for file in files
        for call in _calls(result, file.module, str(Path(file.path or "").relative_to(source)), errors)
    ]
    return Report(errors, calls)


def _calls(result: build.BuildResult, module: str, file: str, errors: list[Error]) -> Iterator[Call]:
    def is_any(expression: nodes.Expression) -> bool:
        return isinstance(get_proper_type(result.types.get(expression)), AnyType)

    errors = [error for error in errors if error.file == file]
    imported = dict(_imports(result.files[module]))
    for call in dict.fromkeys(get_subexpressions(result.files[module])):
        # Code that mypy takes to be unreachable has no types.
        if not (isinstance(call, nodes.CallExpr) and call in result.types):
            continue
        first, *rest = _spelling(call.callee).split(".")
        name = ".".join([imported.get(first, ""), *rest])
        if _PUBLIC.match(name):
            lines = range(call.line, (call.end_line or call.line) + 1)
            quoted = [f'{word} "{part}"' for part in name.split(".")[1:] for word in ("to", "of", "for", "attribute")]
            is_rejected = any(error.line in lines and any(each in error.message for each in quoted) for error in errors)
            parts = [part for argument in call.args for part in _parts(argument)]
            yield Call(file, call.line, name, is_rejected, is_any(call), any(map(is_any, parts)))


def _imports(tree: nodes.MypyFile) -> Iterator[tuple[str, str]]:
    """Each imported name, and what it stands for."""
    for statement in tree.imports:
        if isinstance(statement, nodes.Import):
            yield from ((alias or module, module) for module, alias in statement.ids)
        elif isinstance(statement, nodes.ImportFrom) and not statement.relative:
            yield from ((alias or name, f"{statement.id}.{name}") for name, alias in statement.names)


def _spelling(callee: nodes.Expression) -> str:
    if isinstance(callee, nodes.MemberExpr):
        return f"{_spelling(callee.expr)}.{callee.name}"
    return callee.name if isinstance(callee, nodes.NameExpr) else ""


def _parts(argument: nodes.Expression) -> list[nodes.Expression]:
    if isinstance(argument, nodes.ListComprehension):
        return [argument.generator.left_expr]
    return argument.items if isinstance(argument, nodes.ListExpr | nodes.TupleExpr) else [argument]


if __name__ == "__main__":
    with _sources() as sources:
        for added in _added(sources, OURS)[0].errors:
            print(f"{added.file}:{added.line}: {added.message}  [{added.code}]")
