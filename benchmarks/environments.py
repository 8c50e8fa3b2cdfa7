"""Environments in which mypy finds only the stubs that a benchmark chooses."""

import sysconfig
import venv
from pathlib import Path


def python_with(folder: Path, *stubs: Path) -> Path:
    """A new environment's interpreter. It borrows this one's packages, but not its .pth files."""
    venv.create(folder, symlinks=True)
    (site_packages,) = folder.glob("lib/*/site-packages")
    (site_packages / "borrowed.pth").write_text("\n".join(map(str, (*stubs, sysconfig.get_path("purelib")))))
    return folder / "bin/python"
