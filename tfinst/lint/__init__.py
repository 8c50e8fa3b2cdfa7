"""Finds mistakes in TensorFlow and Keras code. It imports neither of them, nor the code that it reads."""

from tfinst.lint.analysis import Finding, Report, analyse, may_have_findings
from tfinst.lint.codes import CODES

__all__ = ["CODES", "Finding", "Report", "analyse", "may_have_findings"]
