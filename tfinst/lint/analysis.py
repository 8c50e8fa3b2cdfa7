"""From a file's text to its findings: `flow` collects the uses of ops, and `checks` judges them."""

from collections.abc import Mapping
from typing import NamedTuple

from tfinst.lint import flow, sources
from tfinst.lint.checks import AttrType, Checks, Finding
from tfinst.lint.module import Module
from tfinst.schema import Op


class Report(NamedTuple):
    findings: list[Finding]
    attr_types: dict[tuple[int, str], AttrType | None]
    """By line and attribute name, what `get_attr` returns there; None if that is unknown."""
    lines_about_ops: set[int]
    """Where other definitions could bring a finding."""


def analyse(source: sources.Source | str, custom: Mapping[str, Op]) -> Report:
    """Check a file against the built-in ops and the `custom` ones. Raises `SyntaxError` if it does not parse."""
    if isinstance(source, str):
        source = sources.from_text(source)
    try:
        module = Module("\n".join(source.lines), source.tree)
        checks = Checks(module, custom)
        uses = flow.find_uses(module)
        for use in uses:
            checks.judge(use)
    except (RecursionError, MemoryError):
        raise SyntaxError("the code is nested too deeply") from None
    findings = [found for found in sorted(checks.findings) if found.code not in source.ignored.get(found.line, ())]
    return Report(findings, checks.attr_types, {use.at.lineno for use in uses})
