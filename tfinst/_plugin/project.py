"""All that a file's findings depend on, and what makes mypy notice that it has changed."""

import hashlib
import sys
from functools import cached_property
from pathlib import Path

from mypy import nodes
from mypy.errors import CompileError
from mypy.modulefinder import get_search_dirs, mypy_path
from mypy.options import Options
from mypy.server.trigger import make_wildcard_trigger

import tfinst
from tfinst import lint
from tfinst.errors import Error
from tfinst.lint import packages, settings, sources
from tfinst.schema import Op


class Project:
    def __init__(self, options: Options) -> None:
        self._shadows = dict(options.shadow_file or ())
        self._reports: dict[str, lint.Report | None] = {}
        self._custom: dict[str, Op] = {}
        self._settings = settings.Settings()
        self._fault = ""
        self.unchecked: set[str] = set()
        """The files of which the user was told that the lint did not finish."""
        self.modules: dict[str, Path] = {}
        """Those that define the custom ops."""
        first = [*mypy_path(), *options.mypy_path, "."]
        installed = [folder for folders in get_search_dirs(options.python_executable) for folder in folders]
        self._roots = {Path(root).resolve() for root in first + installed}
        try:
            self._settings = _settings_beside(Path(options.config_file or ""))
            self.modules = packages.definition_files(self._settings, first, installed)
            self._custom = packages.read_definitions(self.modules.values())
        except Error as error:
            # Raised later: mypy adds a line to an error from a plugin's constructor, and the daemon dies of one.
            self._fault = str(error).replace(": ", ": error: ", 1)

    def raise_fault(self, module: str) -> None:
        if self._fault:
            raise CompileError([self._fault], module_with_blocker=module)

    @cached_property
    def digest(self) -> str:
        """Of tfinst's own code too, since mypy watches only the plugin's main module."""
        own = b"".join(map(Path.read_bytes, sorted(Path(tfinst.__file__).parent.rglob("*.py"))))
        rest = (self._settings, self._custom, self._fault, sys.version_info[:2])
        return hashlib.sha256(own + ascii(rest).encode()).hexdigest()

    def concerns(self, path: str) -> bool:
        """Whether the lint may have something to say about a file."""
        file = self._file(path)
        return file.is_file() and lint.may_have_findings(file.read_text("utf-8", "replace"))

    def report(self, path: str) -> lint.Report | None:
        """With only the findings that the settings ask for."""
        if path not in self._reports:
            self._reports[path] = self._analyse(path) if self.concerns(path) else None
        return self._reports[path]

    def forget(self, path: str) -> None:
        self._reports.pop(path, None)

    def importable_modules(self) -> list[str]:
        """Those that mypy finds by its search path. It knows any others only if it is told to check them."""
        return [name for name, file in self.modules.items() if _root(name, file) in self._roots]

    def triggers(self) -> list[str]:
        """What the daemon fires when a name comes to one of the modules, or goes."""
        return [make_wildcard_trigger(name) for name in self.modules]

    def stamp(self, module: nodes.MypyFile) -> None:
        """Give a module a name that changes with the definitions. Its own names and types stay the same."""
        module.defs.append(nodes.AssignmentStmt([nodes.NameExpr(f"stamp_{self.digest}")], nodes.IntExpr(0)))

    def _file(self, path: str) -> Path:
        return Path(self._shadows.get(path, path))

    def _analyse(self, path: str) -> lint.Report:
        wanted = () if self._settings.excludes(Path(path)) else self._settings.selected
        try:
            report = lint.analyse(sources.read(self._file(path)), self._custom)
        except SyntaxError as error:  # mypy can parse a later Python than the one that runs it.
            report = lint.Report([], {}, set(), ((error.lineno or 1, f"cannot check this file: {error.msg}"),))
        for line, reason in report.skipped if wanted else ():
            print(f"tfinst: {path}:{line}: {reason}", file=sys.stderr)
            self.unchecked.add(path)
        return report._replace(findings=[found for found in report.findings if found.code in wanted])


def _settings_beside(config: Path) -> settings.Settings:
    """One run has one set, as of mypy's own. Failing those beside mypy's, it has those of `tfinst lint .`."""
    found = settings.in_folder(config.parent, config.name)
    return found if found.file else settings.nearest(Path.cwd())


def _root(module: str, file: Path) -> Path:
    return file.resolve().parents[module.count(".") + (file.name == "__init__.py")]
