"""The stub generator, on a library that it has never seen."""

import ast
import importlib
import sys
import textwrap

import pytest

from tfinst.codegen.stubs import hints, library
from tfinst.codegen.stubs.render import Stubs
from tfinst.codegen.stubs.surface import Module, is_definition
from tfinst.errors import GenerateError

SOURCE = """
import abc, contextlib, functools, typing

class Shape:
    def __init__(self, name):
        self._name, self._late = name, None
        self._corners = []
    @property
    def name(self): return self._name
    @property
    def corners(self): return self._corners
    @property
    def late(self): return self._late
    @classmethod
    def make(cls): return cls("a")
    def reset(self): self._corners.clear()
    def chain(self): return self
    def on_draw(self): pass
    def label(self): return "a"
    @abc.abstractmethod
    def is_round(self): pass
    def scale(self, by): return by
    def title(self) -> str: return self._name
    @functools.wraps(title)
    def borrows(self): return [self._name]
    def __exit__(self, *error): return False

class Circle(Shape):
    def label(self): return 1
    def is_round(self): return True
    def scale(self, by, around=None): return by

def annotated(x) -> typing.Optional[Shape]: return x
def either(x) -> typing.Union[int, str]: return x
def unresolved(x) -> "Missing": return len(x)
def falls_through(x):
    if x:
        return Shape(x)
def raises_otherwise(x):
    if x:
        return f"{x}"
    raise ValueError
def rebinds(x):
    found = 1
    for found in x: pass
    return found
def shadows(len): return len()
def pair(x): return x, not x
def wraps_another(x): return raises_otherwise(x)
def recurs(x): return recurs(x - 1) if x else 0
def nested():
    def inner(): return 1
@contextlib.contextmanager
def scope():
    yield "a"
"""


@pytest.fixture
def render(tmp_path, monkeypatch):
    """Gives the declarations of the library's stub, by their dotted names."""
    (tmp_path / "shapes/by_hand").mkdir(parents=True)
    (tmp_path / "shapes/__init__.py").write_text(SOURCE)
    (tmp_path / "shapes/by_hand/_types.pyi").write_text("Unknown: object\nVaries: object\nMaybeNone: object\n")
    monkeypatch.setattr(library, "TEMPLATES", tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    members = {name: value for name, value in vars(importlib.import_module("shapes")).items() if is_definition(value)}

    def declarations(table="", *, is_pinned=True):
        (tmp_path / "shapes/table.txt").write_text(textwrap.dedent(table))
        module = Module("shapes", "shapes", members, {})
        stubs = Stubs(library.Library("shapes", [module], is_pinned=is_pinned))
        stubs.declare(module, {})
        tree = ast.parse(stubs.texts["shapes.__init__"])
        owners = {"": tree} | {f"{node.name}.": node for node in tree.body if isinstance(node, ast.ClassDef)}
        return {
            prefix + node.name: f"({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"
            for prefix, owner in owners.items()
            for node in owner.body
            if isinstance(node, ast.FunctionDef)
        }

    yield declarations
    del sys.modules["shapes"]


def test_a_result_is_read_from_the_source_or_left_unknown(render):
    expected = {
        "None": "Shape.reset nested",
        "Self": "Shape.make Shape.chain",
        "bool": "Shape.is_round",
        "int": "unresolved",
        "str": "raises_otherwise wraps_another",
        "list[Unknown]": "Shape.corners Shape.borrows",
        "tuple[Unknown, bool]": "pair",
        "Shape | MaybeNone": "annotated falls_through",
        "_GeneratorContextManager[str]": "scope",
        "Varies": "either",
        "Unknown": "Shape.name Shape.late Shape.on_draw Shape.label Shape.__exit__ rebinds shadows recurs",
    }
    wanted = {name: result for result, names in expected.items() for name in names.split()}
    found = render()
    assert {name: found[name].partition(" -> ")[2] for name in wanted} == wanted


def test_a_row_holds_for_overrides_and_a_method_can_be_written_whole(render):
    found = render("""
        [shapes.Shape]
        scale (by: float; around: Usually["centre"]) -> shapes.Circle
        def __call__(self, first: int, /, *, last: str = "z") -> None
    """)
    assert found["Shape.scale"] == "(self, by: float) -> Circle"
    assert found["Circle.scale"] == "(self, by: float, around: Literal['centre'] | str | None=None) -> Circle"
    assert found["Shape.__call__"] == "(self, first: int, /, *, last: str='z') -> None"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("[shapes]\npair -> list[shapes.Circel]", "shapes.Circel, which does not exist"),
        ("[shapes]\npair (x: shapes.round.Circle)", "shapes.round.Circle, which does not exist"),
        ("[shapes.Shap]\nlabel -> str", "shapes.Shap, which does not exist"),
        ("[shapes]\npair -> Unknwon", "Unknwon, which is not declared"),
        ("[shapes]\npair -> list[int", "not a hint: list"),
        ("[shapes]\npair - int", "not a row of the table: pair -"),
    ],
)
def test_a_mistake_in_a_table_stops_the_rendering(render, table, message):
    with pytest.raises(GenerateError, match=message):
        render(table)


def test_another_version_may_lack_a_name(render):
    assert render("[shapes]\npair -> list[shapes.Square]", is_pinned=False)["pair"].endswith("-> list[Unknown]")


@pytest.mark.parametrize(
    "text",
    ["Callable[[], a.B | None]", "Callable[..., tuple[()]]", 'Literal[1, True, "a | b[", -2]', "tuple[int, ...]"],
)
def test_a_hint_is_spelt_as_it_was_read(text):
    assert hints.parse(text).spelt(str) == text


def test_a_union_has_each_option_once():
    assert hints.parse("int | None") | hints.parse("None | str") == hints.parse("int | None | str")
