"""What TensorFlow's stubs add to mypy's report on libraries that others wrote. This one downloads packages.

mypy checks each library, untyped functions included, with no stubs, with types-tensorflow and with ours. An error is
added if the run with no stubs has none of its code on its line. Run this module to list those that ours add.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from mypy import build, nodes
from mypy.main import process_options
from mypy.server.subexpr import get_subexpressions
from mypy.types import AnyType, get_proper_type

from benchmarks.environments import python_with
from benchmarks.measure import ROOT, Result
from tests.support.tools import BASELINE

LIBRARIES = {"gpflow": "2.11.2", "trieste": "4.6.1", "tf2onnx": "1.17.0"}


class Error(NamedTuple):
    file: str
    line: int
    code: str
    message: str


class Call(NamedTuple):
    """A call that is spelt `tf.<name>(...)`, with any dots in the name."""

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


def results() -> Iterator[Result]:
    reports = _reports()
    for library in LIBRARIES:
        ours, theirs = (
            sum(Path(error.file).parts[0] == library for error in reports[stubs].errors) for stubs in ("ours", "theirs")
        )
        yield Result(f"errors added on {library}", ours, "by types-tensorflow", theirs, 1 / 3, "errors")
    for stubs, label, (few, some) in (("ours", "", (0.01, 0.02)), ("theirs", ", types-tensorflow", (None, None))):
        calls = reports[stubs].calls
        typed = [call for call in calls if not call.takes_any]
        for work, count, baseline, among, aim in (
            ("rejected", sum(call.is_rejected for call in calls), "all tf.* calls", calls, few),
            ("that give Any", sum(call.is_any for call in calls), "all tf.* calls", calls, None),
            ("that give Any", sum(call.is_any for call in typed), "those that take no Any", typed, some),
        ):
            yield Result(f"calls {work}{label}", count, baseline, len(among), aim, "calls")


def _reports() -> dict[str, Report]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _install(folder / "source", *(f"{library}=={version}" for library, version in LIBRARIES.items()))
        known = {error[:3] for error in _check(folder).errors}
        reports = {"theirs": _check(folder, BASELINE), "ours": _check(folder, ROOT / "tfinst-tensorflow")}
    return {
        stubs: report._replace(errors=[error for error in report.errors if error[:3] not in known])
        for stubs, report in reports.items()
    }


def _install(target: Path, *requirements: str) -> None:
    options = ("--quiet", "--no-deps", f"--python={sys.executable}", f"--target={target}")
    subprocess.run([sys.executable, "-m", "uv", "pip", "install", *options, *requirements], check=True)


def _check(folder: Path, *stubs: Path) -> Report:
    source = folder / "source"
    with tempfile.TemporaryDirectory() as environment:
        flags = ["--config-file=", "--ignore-missing-imports", "--check-untyped-defs", "--no-incremental", "-O=json"]
        flags += [f"--python-executable={python_with(Path(environment), *stubs)}", "--cache-dir=/dev/null"]
        files, options = process_options([*flags, *(str(source / library) for library in LIBRARIES)])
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
    for call in dict.fromkeys(get_subexpressions(result.files[module])):
        # Code that mypy takes to be unreachable has no types.
        if not (
            isinstance(call, nodes.CallExpr) and isinstance(call.callee, nodes.MemberExpr) and call in result.types
        ):
            continue
        name = nodes.get_member_expr_fullname(call.callee) or ""
        if name.startswith("tf."):
            lines = range(call.line, (call.end_line or call.line) + 1)
            quoted = [f'{word} "{part}"' for part in name.split(".")[1:] for word in ("to", "of", "for", "attribute")]
            is_rejected = any(error.line in lines and any(each in error.message for each in quoted) for error in errors)
            parts = [part for argument in call.args for part in _parts(argument)]
            yield Call(file, call.line, name, is_rejected, is_any(call), any(map(is_any, parts)))


def _parts(argument: nodes.Expression) -> list[nodes.Expression]:
    if isinstance(argument, nodes.ListComprehension):
        return [argument.generator.left_expr]
    return argument.items if isinstance(argument, nodes.ListExpr | nodes.TupleExpr) else [argument]


if __name__ == "__main__":
    for added in _reports()["ours"].errors:
        print(f"{added.file}:{added.line}: {added.message}  [{added.code}]")
