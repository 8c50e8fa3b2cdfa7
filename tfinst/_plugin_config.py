"""Finds the generated packages that mypy's configuration lists for the plugin, without importing them."""

import configparser
import re
import runpy
import sys
from pathlib import Path

from mypy.errors import CompileError
from mypy.modulefinder import get_search_dirs, mypy_path
from mypy.options import Options

from tfinst.schema import Op

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # mypy depends on it here.


def definition_files(options: Options) -> list[Path]:
    if options.config_file is None:
        return []
    config = Path(options.config_file)
    files = []
    for package in _packages(config):
        installed = [folder for folders in get_search_dirs(options.python_executable) for folder in folders]
        roots: list[str | Path] = [
            *mypy_path(),
            *options.mypy_path,
            ".",
            config.parent,
            config.parent / "src",
            *installed,
        ]
        folders = (Path(root, *package.split("."), "_definitions") for root in roots)
        folder = next(filter(Path.is_dir, folders), None)
        if folder is None:
            raise CompileError(
                [f"{config}: error: found no package {package!r} from `tfinst generate`; check mypy_path"]
            )
        files += sorted(path for path in folder.glob("_*.py") if path.name != "__init__.py")
    return files


def read_definitions(files: list[Path]) -> dict[str, Op]:
    """By path, because the package's own `__init__` may import TensorFlow."""
    return {name: op for file in files for name, op in runpy.run_path(str(file)).get("DEFINITIONS", {}).items()}


def _packages(config: Path) -> list[str]:
    text = config.read_text("utf-8-sig")
    if config.suffix == ".toml":
        packages = tomllib.loads(text).get("tool", {}).get("tfinst", {}).get("packages", [])
    else:
        parser = configparser.RawConfigParser()
        parser.read_string(text)
        packages = parser.get("tfinst", "packages", fallback="")
    if isinstance(packages, str):
        return re.findall(r"[^\s,]+", packages)
    if not (isinstance(packages, list) and all(isinstance(package, str) for package in packages)):
        raise CompileError([f"{config}: error: `packages` under [tool.tfinst] must be a list of package names"])
    return packages
