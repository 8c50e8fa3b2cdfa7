import pytest

from tfinst.lint.tensors import Checker


@pytest.fixture(scope="session")
def checker():
    with Checker() as shared:
        yield shared


@pytest.fixture
def oracle(checker):
    return checker.oracle
