"""Finds mistakes about ops in source text. It imports neither TensorFlow nor the code that it reads."""

from tfinst.lint.analysis import Report, analyse
from tfinst.lint.checks import CODES, Finding
from tfinst.lint.module import may_have_findings

__all__ = ["CODES", "Finding", "Report", "analyse", "may_have_findings"]
