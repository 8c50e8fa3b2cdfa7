"""All that a file's findings depend on, and what makes mypy notice that it has changed."""

import contextlib
import hashlib
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path

from mypy import nodes
from mypy.errors import CompileError
from mypy.modulefinder import get_search_dirs, mypy_path
from mypy.options import Options
from mypy.server.trigger import make_wildcard_trigger

import tfinst
from tfinst import lint
from tfinst.errors import Error
from tfinst.lint import packages
from tfinst.schema import Op


class Project:
    def __init__(self, options: Options) -> None:
        self._shadows = dict(options.shadow_file or ())
        self._reports: dict[str, lint.Report | None] = {}
        self._custom: dict[str, Op] = {}
        self._fault = ""
        self.modules: dict[str, Path] = {}
        """Those that define the custom ops."""
        first = [*mypy_path(), *options.mypy_path, "."]
        installed = [folder for folders in get_search_dirs(options.python_executable) for folder in folders]
        self._roots = {Path(root).resolve() for root in first + installed}
        if options.config_file:
            try:
                self.modules = packages.definition_files(Path(options.config_file), first, installed)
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
        return hashlib.sha256(own + f"{self._custom}{self._fault}".encode()).hexdigest()

    def source(self, path: str) -> str | None:
        """None if the lint has nothing to say about the file."""
        with contextlib.suppress(OSError, SyntaxError, UnicodeError):  # mypy has its own say on these.
            text = decode_source(Path(self._shadows.get(path, path)).read_bytes())
            return text if lint.may_have_findings(text) else None
        return None

    def report(self, path: str) -> lint.Report | None:
        if path not in self._reports:
            self._reports[path] = None
            if source := self.source(path):
                with contextlib.suppress(SyntaxError):
                    self._reports[path] = lint.analyse(source, self._custom)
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


def _root(module: str, file: Path) -> Path:
    return file.resolve().parents[module.count(".") + (file.name == "__init__.py")]
