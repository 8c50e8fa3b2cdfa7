"""The generated lists of strings, against the installed TensorFlow and Keras, which may be Keras 2."""

import ast
import inspect
import itertools
import re
import sys

import numpy as np
import pytest
import tensorflow as tf

from tests.support import statements
from tfinst._choices import LISTS, PARAMETERS
from tfinst.codegen.libraries import keras_names
from tfinst.codegen.libraries.choices import probed, trials

NUMBERS = {kind: number for number, (kind, _, _) in LISTS.items()}


def is_listed(number, text):
    _, names, also = LISTS[number]
    return text in names or bool(also and re.fullmatch(also, text))


def cases(words):
    words = {*words, *(re.sub(r"(?<=[a-z])([A-Z])", r"_\1", word) for word in words)}
    return sorted({form for word in words for form in (word, word.lower(), word.upper(), word.title())})


@pytest.mark.parametrize("kind", keras_names.KINDS)
def test_each_name_that_keras_looks_up_is_listed(kind):
    public = getattr(tf.keras, keras_names.KINDS[kind])
    source = sys.modules[public.get.__module__]
    words = {*dir(public), *dir(tf.keras.layers), *LISTS[NUMBERS[kind]][1]}
    words |= {name for name, value in vars(source).items() if callable(value) and name[0] != "_"}
    found = []
    for text in cases(words):
        try:
            value = public.get(text)
        except Exception:
            continue
        # Keras 2 also hands out the helpers of its module, which fail once they are used.
        is_helper = re.search("serialize|export|dispatch|^get$|^is_|^_|^clone_|(Base|SizeMetricWrapper)$", text)
        if not isinstance(value, str) and not is_helper:
            found.append(text)
    assert len(found) > 5 and [text for text in found if not is_listed(NUMBERS[kind], text)] == []


def test_each_dtype_is_listed():
    names = {name for name in (*np.sctypeDict, *dir(tf.dtypes), "<f4", "f8", "U5") if isinstance(name, str)}
    found = list(filter(trials.Trial(tf.as_dtype, "type_value", {}).takes, cases(names)))
    assert len(found) > 25 and [text for text in found if not is_listed(NUMBERS["dtype"], text)] == []


def test_keras_takes_no_word_that_a_short_list_lacks():
    """The candidates are all the words that the class's file quotes."""
    tried, taken = set(), []
    for name, parameters in PARAMETERS.items():
        owner, _, last = name.rpartition(".")
        function = getattr(getattr(tf.keras, owner.removeprefix("keras."), None), last, None)
        for parameter, (_, number) in parameters.items() if inspect.isclass(function) else ():
            found = inspect.signature(function).parameters.get(parameter)
            if LISTS[number][0] or not found or (parameter, number) in tried:
                continue
            tried.add((parameter, number))
            trial = probed.trial(name, function, parameter, found.default)
            words = re.findall(r'"([A-Za-z][\w-]*)"', inspect.getsource(sys.modules[function.__module__]))
            candidates = {*words, *cases(LISTS[number][1])}
            taken += [(name, text) for text in candidates if not is_listed(number, text) and trial.takes(text)]
    assert len(tried) > 15 and taken == []


def test_a_position_is_that_of_the_installed_keras():
    others = set()
    for name, parameters in PARAMETERS.items():
        module, _, last = name.removeprefix("keras.").rpartition(".")
        if function := getattr(getattr(tf.keras, module, None) if module else tf.keras, last, None):
            names = [each.name for each in trials.parameters(function) if each.kind == each.POSITIONAL_OR_KEYWORD]
            others |= {
                (name, names[at]) for key, (at, _) in parameters.items() if at in range(len(names)) and names[at] != key
            }
    assert others <= {("keras.Model.compile", "loss_weights")}  # It takes no string.


@pytest.mark.parametrize("parameter", PARAMETERS["keras.Model.compile"])
def test_a_model_cannot_be_fitted_with_nonsense(parameter):
    def fit(**arguments):
        model = tf.keras.Sequential([tf.keras.Input((1,)), tf.keras.layers.Dense(1)])
        model.compile(**{"optimizer": "sgd", "loss": "mse", "run_eagerly": True, **arguments})
        model.train_on_batch(np.ones((1, 1)), np.ones((1, 1)))

    trial, wrap = trials.Trial(fit, parameter, {}), (lambda text: [text]) if "metrics" in parameter else str
    assert trial.takes(wrap("adam" if parameter == "optimizer" else "mae")) and not trial.takes(wrap("nonsense"))


@pytest.mark.parametrize("parameter", PARAMETERS["keras.Layer.add_weight"])
def test_a_weight_cannot_be_made_with_nonsense(parameter):
    def add(**arguments):
        layer = tf.keras.layers.Layer()
        weight = layer.add_weight(shape=(1,), **arguments)
        return layer.losses, weight.constraint and weight.constraint(weight)

    trial = trials.Trial(add, parameter, {})
    assert trial.takes(None) and not trial.takes("nonsense")


def runs(statement, namespace):
    try:
        exec(compile(ast.fix_missing_locations(ast.Module([statement], [])), "call", "exec"), namespace)
    except Exception:
        return False
    return True


@pytest.mark.slow
@pytest.mark.pinned
def test_tensorflow_refuses_each_string_that_a_short_list_lacks():
    pending, words = {}, {"nonsense"}
    for name, parameters in PARAMETERS.items():
        short = {parameter: number for parameter, (_, number) in parameters.items() if not LISTS[number][0]}
        if short and name.startswith("tensorflow."):
            pending[inspect.unwrap(eval(name, {"tensorflow": tf}))] = name, short
            words.update(*(LISTS[number][1] for number in short.values()))
    candidates = sorted({form for word in words for form in (word, word.lower(), word.upper())})
    namespace, accepted_too = {"np": np, "tf": tf}, []
    for statement in (ast.parse(text).body[0] for text in statements.own_calls()):
        last = statement.body[0] if isinstance(statement, ast.With) else statement
        if isinstance(last, ast.Assign):
            assert runs(statement, namespace)
        call = getattr(last, "value", None)
        if not (isinstance(call, ast.Call) and ast.unparse(call.func).startswith("tf.")):
            continue
        function = eval(ast.unparse(call.func), namespace) if "(" not in ast.unparse(call.func) else None
        if inspect.unwrap(function) not in pending or not runs(statement, namespace):
            continue
        name, short = pending.pop(inspect.unwrap(function))
        given = inspect.signature(function).bind(*call.args, **{key.arg: key.value for key in call.keywords}).arguments
        for parameter, text in itertools.product(short, candidates):
            call.args = []
            call.keywords = [ast.keyword(*item) for item in (given | {parameter: ast.Constant(text)}).items()]
            if not is_listed(short[parameter], text) and runs(statement, namespace):
                accepted_too.append((name, parameter, text))
    assert accepted_too == []
    assert list(pending.values()) == [], "add a call to calls.txt"
