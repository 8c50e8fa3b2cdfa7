import pytest

from tfinst.schema import Arg, Op

X = Arg("x", dtype="float32")


@pytest.mark.parametrize(
    ("other", "agreeing"),
    [
        (Op("B", (X,), removed_in=3), ["slots", "names", "dtypes"]),
        (Op("A", (X._replace(dtype="int32"),)), ["slots", "names"]),
        (Op("A", (X._replace(name="y"),)), ["slots"]),
        (Op("A", (X._replace(length_attr="N"),)), []),
        (Op("A", (), (X,)), []),
    ],
)
def test_matches(other, agreeing):
    assert [by for by in ("slots", "names", "dtypes") if Op("A", (X,)).matches(other, by)] == agreeing
