"""From a file's text to its findings: `flow` collects the uses of ops, and `checks` judges them."""

import ast
import io
import re
import tokenize
import warnings
from collections.abc import Mapping
from typing import NamedTuple

from tfinst.lint import flow
from tfinst.lint.checks import AttrType, Checks, Finding
from tfinst.lint.module import Module
from tfinst.schema import Op

_IGNORE = re.compile(r"#\s*tfinst:\s*ignore(?:\s*\[([^\]]*)\]|(?![\w\[-]))")


class Report(NamedTuple):
    findings: list[Finding]
    attr_types: dict[tuple[int, str], AttrType | None]
    """By line and attribute name, what `get_attr` returns there; None if that is unknown."""
    lines_about_ops: set[int]
    """Where other definitions could bring a finding."""


def analyse(source: str, custom: Mapping[str, Op]) -> Report:
    """Check a file against the built-in ops and the `custom` ones. Raises `SyntaxError` if it does not parse."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Such as for a bad escape in a string.
            module = Module(source, ast.parse(source))
        checks = Checks(module, custom)
        uses = flow.find_uses(module)
        for use in uses:
            checks.judge(use)
    except (RecursionError, MemoryError):
        raise SyntaxError("the code is nested too deeply") from None
    except ValueError as error:  # A null byte, before Python 3.11.4.
        raise SyntaxError(str(error)) from None
    ignored = _ignored_codes(source) if checks.findings and _IGNORE.search(source) else {}
    findings = [found for found in sorted(checks.findings) if not ignored.get(found.line, set()) & {found.code, ""}]
    return Report(findings, checks.attr_types, {use.at.lineno for use in uses})


def _ignored_codes(source: str) -> dict[int, set[str]]:
    """By line. The empty code stands for all."""
    return {
        token.start[0]: {code.strip() for code in (match[1] or "").split(",") if code or not match[1]}
        for token in tokenize.generate_tokens(io.StringIO(source).readline)
        if token.type == tokenize.COMMENT and (match := _IGNORE.search(token.string))
    }
