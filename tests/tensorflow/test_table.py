"""The table of types."""

import inspect

import pytest
import tensorflow as tf

from tests.support import tools
from tfinst.codegen.stubs import table

pytestmark = pytest.mark.pinned


def test_each_name_in_the_table_is_one_of_tensorflows():
    files = (tools.ROOT / "templates/tensorflow").glob("table*.txt")
    for row in table.rows("\n".join(file.read_text() for file in files)):
        for owner in (eval(path, {"tf": tf}) for path in (row.owners if isinstance(row, table.Row) else ())):
            names = [*dir(owner), *vars(owner)]
            unused = [
                pattern for pattern in row.patterns if not any(map(row._replace(patterns=[pattern]).covers, names))
            ]
            assert not unused, row
            if row.parameters:
                covered = [getattr(owner, name) for name in dir(owner) if row.covers(name) and name[:2] != "__"]
                taken = {key for value in covered if callable(value) for key in inspect.signature(value).parameters}
                assert not covered or row.parameters.keys() <= taken, row
