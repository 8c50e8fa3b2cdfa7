import functools

import pytest

from tests.support.graphs import PLACES, Traced


@pytest.fixture(params=PLACES)
def traced(request):
    """Runs the test once with its graph as the main one, and once as a function's body."""
    return functools.partial(Traced, request.param)
