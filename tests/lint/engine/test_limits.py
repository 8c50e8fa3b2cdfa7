"""Past a limit a result is unknown, and the work stays in proportion to the code."""

import ast

import pytest

from tfinst.lint import analyse
from tfinst.lint._engine import limits
from tfinst.lint._engine.domain import Domain
from tfinst.lint._engine.interpreter import Interpreter

MISTAKE = "import tensorflow as tf\n{}\nassert op.type == 'Relu'\nop.inputs[1]\n"


def nested_loops(depth):
    heads = (
        f"{' ' * level}n{level} = 0\n{' ' * level}while more():\n{' ' * level} n{level} += 1\n"
        for level in range(depth)
    )
    return "".join(heads)


HARD = {
    "calls that double": "def f0(): pass\n"
    + "".join(f"def f{n + 1}(): f{n}(), f{n}(), f{n}(), f{n}()\n" for n in range(40))
    + "f40()",
    "a tuple that doubles": "t = (1,)\n" + "t = t, t\n" * 200 + "t == t",
    "a list that doubles": "t = [1]\n" + "t = t + t\n" * 200,
    "a text that doubles": "t = 'ab'\n" + "t = f'{t}{t}' + t\n" * 200,
    "large numbers": "9**9**9**9, 1 << 10**12, 'a' * 10**12, [0] * 10**12, '%9999999999d' % 1, list(range(10**30))",
    "nested loops": nested_loops(40),
    "nested unrolling": "".join(f"{' ' * level}for n in range(9):\n" for level in range(19)) + " " * 19 + "pass",
    "nested finally": "".join(f"{' ' * n}try: x = [{n}]\n{' ' * n}finally:\n" for n in range(40)) + " " * 40 + "pass",
    "nested try": "".join(f"{' ' * n}with a():\n{' ' * n} x = [{n}]\n" for n in range(60)),
    "a chain of calls": "a" + ".b()" * 400,
    "a list in itself": "a = []\na.append(a)\nif a: a = [a]\nb(a)",
    "a class that calls itself": "class A:\n    def __call__(self): return self()\n    def __init__(self): A()\nA()()",
}


@pytest.fixture(autouse=True)
def few_steps(monkeypatch):
    monkeypatch.setattr(limits, "_STEPS_AT_THE_TOP", 200)


@pytest.mark.parametrize("code", HARD.values(), ids=list(HARD))
def test_what_follows_hard_code_is_still_checked(code):
    source = MISTAKE.format(f"op = load()\n{code}")
    assert [found.code for found in analyse(source, {}).findings] == ["op-index"]


@pytest.mark.parametrize("code", HARD.values(), ids=list(HARD))
def test_the_steps_are_bounded(code):
    class Counter(Domain):
        calls = 0

        def call(self, call):
            self.calls += 1

    Interpreter(ast.parse(code)).follow([counter := Counter()])
    assert counter.calls < 2 * limits.LOOP_ALLOWANCE * limits.steps(code.count("\n"), is_top_level=True)


def test_a_loop_that_is_given_up_is_named():
    carried = "".join(f"    a{n} = a{n + 1}\n" for n in range(limits.MOST_PASSES + 1))
    start = " = ".join(f"a{n}" for n in range(limits.MOST_PASSES + 2))
    report = analyse(f"import keras; {start} = 0\nwhile more():\n{carried}    a{limits.MOST_PASSES + 1} = None\n", {})
    assert [line for line, _ in report.skipped] == [2]


def test_a_function_that_is_nested_too_deeply_is_named_and_costs_only_itself():
    report = analyse(MISTAKE.format(f"op = load()\ndef deep(): return {'a if b else ' * 900}c ** {'c ** ' * 700}c"), {})
    assert [line for line, _ in report.skipped] == [3] and len(report.findings) == 1
