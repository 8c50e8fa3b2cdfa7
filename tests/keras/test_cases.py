"""The cases, which all four checkers read, at run time."""

from pathlib import Path

import pytest

from tests.support import cases

pytestmark = [pytest.mark.slow, pytest.mark.pinned]


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("cases").glob("*.py")), ids=lambda path: path.stem)
def test_cases_run_as_the_checkers_say(path):
    assert cases.witnessed(path)
