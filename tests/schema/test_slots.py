from hypothesis import given
from hypothesis import strategies as st

from tfinst.schema import Arg, slots


@given(st.lists(st.none() | st.integers(0, 3), min_size=1, max_size=6))
def test_every_way_to_a_slot_finds_what_was_put_there(lengths):
    args = [Arg(str(n), length_attr="" if length is None else f"N{n}") for n, length in enumerate(lengths)]
    groups = [[(n, k) for k in range(1 if length is None else length)] for n, length in enumerate(lengths)]
    flat = [item for group in groups for item in group]

    def length_of(arg):
        return lengths[int(arg.name)]

    for position, group in enumerate(groups):
        expected = group[0] if lengths[position] is None else group
        assert flat[slots.key(args, position, length_of)] == expected
        fixed = slots.fixed_key(args, position)
        assert fixed is None or flat[fixed] == expected
    assert [slots.locate(args, slot, length_of) for slot in range(len(flat) + 1)] == [*flat, None]
