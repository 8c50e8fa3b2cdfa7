"""Reads the table of types that cannot be derived. Its first lines describe it."""

import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

_ROW = re.compile(r"(?P<names>[\w*? ]+?) *(?:\((?P<parameters>.*)\))? *(?:-> (?P<result>.+))?")


class Row(NamedTuple):
    owners: tuple[str, ...]
    patterns: tuple[str, ...]
    parameters: Mapping[str, str]
    result: str

    def covers(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.patterns)


def rows(text: str) -> Iterator[Row]:
    owners: tuple[str, ...] = ()
    for line in re.sub(r"\n +", " ", text).splitlines():
        if line.startswith("["):
            owners = tuple(owner.removeprefix("tf").removeprefix(".") for owner in line.strip("[]").split())
        elif line and not line.startswith("#"):
            row = _ROW.fullmatch(line)
            if row is None:
                raise ValueError(f"not a row of the table: {line}")
            groups = (group.split(": ", 1) for group in (row["parameters"] or "").split("; ") if group)
            parameters = {name: hint for names, hint in groups for name in names.split()}
            yield Row(owners, tuple(row["names"].split()), parameters, row["result"] or "")
