"""The ops that the plugin knows, and what makes mypy notice that they have changed."""

import hashlib
from functools import cached_property
from pathlib import Path

from mypy import nodes
from mypy.errors import CompileError
from mypy.modulefinder import get_search_dirs, mypy_path
from mypy.options import Options
from mypy.server.trigger import make_wildcard_trigger

import tfinst
from tfinst.errors import Error
from tfinst.lint import packages
from tfinst.schema import Op

# All that decides what the plugin reports. mypy itself watches only the plugin's main module.
_OWN_FILES = ("_definitions/*.py", "lint/*.py", "_plugin/*.py", "_choices.py")


class Definitions:
    def __init__(self, options: Options) -> None:
        self._files: dict[str, Path] = {}
        self.custom: dict[str, Op] = {}
        self._fault = ""
        self._first = [*mypy_path(), *options.mypy_path, "."]
        self._installed: list[str] = []
        if options.config_file:
            self._installed = [folder for folders in get_search_dirs(options.python_executable) for folder in folders]
            try:
                self._files = packages.definition_files(Path(options.config_file), self._first, self._installed)
                self.custom = packages.read_definitions(self._files.values())
            except Error as error:
                # Raised later: mypy adds a line to an error from a plugin's constructor, and the daemon dies of one.
                self._fault = str(error).replace(": ", ": error: ", 1)

    def raise_fault(self, module: str) -> None:
        if self._fault:
            raise CompileError([self._fault], module_with_blocker=module)

    @cached_property
    def digest(self) -> str:
        own = [path for pattern in _OWN_FILES for path in sorted(Path(tfinst.__file__).parent.glob(pattern))]
        return hashlib.sha256(b"".join(map(Path.read_bytes, own)) + f"{self.custom}{self._fault}".encode()).hexdigest()

    def has_module(self, name: str) -> bool:
        return name in self._files

    def importable_modules(self) -> list[str]:
        """Those that mypy finds by its search path. It knows any others only if it is told to check them."""
        roots = {Path(root).resolve() for root in self._first + self._installed}
        return [name for name, file in self._files.items() if _root(name, file) in roots]

    def triggers(self) -> list[str]:
        """What the daemon fires when a name comes to one of the modules, or goes."""
        return [make_wildcard_trigger(name) for name in self._files]

    def stamp(self, module: nodes.MypyFile) -> None:
        """Give a module a name that changes with the definitions. Its own names and types stay the same."""
        module.defs.append(nodes.AssignmentStmt([nodes.NameExpr(f"stamp_{self.digest}")], nodes.IntExpr(0)))


def _root(module: str, file: Path) -> Path:
    return file.resolve().parents[module.count(".") + (file.name == "__init__.py")]
