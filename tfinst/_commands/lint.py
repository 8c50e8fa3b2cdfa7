"""`tfinst lint`."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import decode_source
from pathlib import Path

from tfinst._commands import terminal
from tfinst.errors import LoadError
from tfinst.lint import Finding, analyse, packages
from tfinst.schema import Op

# What marks the root of a virtual environment, and of a conda one.
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}


def run(options: Namespace) -> int:
    findings: list[tuple[Path, Finding]] = []
    errors: list[dict[str, object]] = []

    def fail(path: object, error: Exception) -> None:
        message = getattr(error, "msg", None) or getattr(error, "strerror", None) or str(error)
        line, column = (max(getattr(error, field, None) or 1, 1) for field in ("lineno", "offset"))
        errors.append({"path": str(path), "line": line, "column": column, "message": message})
        print(terminal.printable(f"{path}:{line}:{column}: cannot check this: {message}"), file=sys.stderr)

    if missing := [path for path in options.paths if not os.path.lexists(path)]:
        raise LoadError(f"{missing[0]}: there is no such file or folder")
    files = (file for path in options.paths for file in _files(path, lambda error: fail(error.filename, error)))
    nearest_config, custom_ops = cache(packages.nearest_config), cache(_custom_ops)
    for file in {os.path.realpath(file): file for file in files}.values():
        custom = custom_ops(nearest_config(file.parent.resolve()) or nearest_config(Path.cwd()))
        try:
            findings += [(file, found) for found in analyse(decode_source(file.read_bytes()), custom).findings]
        except (OSError, SyntaxError, UnicodeError, LookupError) as error:
            fail(file, error)
    if options.json:
        listed = [{"path": str(file), **found._asdict()} for file, found in findings]
        terminal.print_json({"findings": listed, "errors": errors})
    else:
        for file, found in findings:
            print(terminal.printable(f"{file}:{found.line}:{found.column}: {found.message} [{found.code}]"))
    return 2 if errors else int(bool(findings))


def _files(path: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """A path that is named is checked, whatever it is called. Only what lies below it can be skipped."""
    if not path.is_dir():
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=on_error):
        subfolders[:] = sorted(name for name in subfolders if not _is_skipped(Path(folder, name)))
        files = (Path(folder, name) for name in sorted(names) if name.endswith(".py") and not name.startswith("."))
        yield from filter(Path.is_file, files)


def _is_skipped(folder: Path) -> bool:
    return folder.name.startswith(".") or any(os.path.lexists(folder / mark) for mark in _ENVIRONMENT_MARKS)


def _custom_ops(config: Path | None) -> dict[str, Op]:
    return packages.read_definitions(packages.definition_files(config, [], [".", *sys.path]).values()) if config else {}
