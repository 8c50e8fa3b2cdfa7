"""`Sequential` and functional models, and the data that any model is called, fitted or evaluated on."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tfinst.lint._engine import members
from tfinst.lint._engine.domain import Call, Domain
from tfinst.lint._engine.syntax import Located
from tfinst.lint._engine.values import NONE, UNKNOWN, Object, Trait, Value
from tfinst.lint._tensors import messages, terms, values
from tfinst.lint._tensors.asker import Asker
from tfinst.lint._tensors.datasets import Dataset
from tfinst.lint._tensors.layers import Autocasts, Lambda, defines
from tfinst.lint._tensors.messages import Blame, Mistake
from tfinst.lint._tensors.switches import Switch
from tfinst.lint._tensors.terms import HOLE, Refusal, Tensor, Term
from tfinst.lint._tensors.values import Made, Seen, Shape, Tracked

_BATCH_SIZE = 32
_OTHER_LENGTHS = "their numbers of samples differ"
# The step that each runs, and the position of `batch_size` if it cuts arrays into batches.
_RUNS = {
    "fit": ("train_step", 2),
    "evaluate": ("test_step", 2),
    "predict": ("predict_step", 1),
    "train_on_batch": ("train_step", None),
    "test_on_batch": ("test_step", None),
    "predict_on_batch": ("predict_step", None),
}
_READING = ("summary", "save", "save_weights", "load_weights", "get_weights", "set_weights", "count_params", "export")
_KEEPING = ("keras.utils.plot_model", "tensorflow.train.Checkpoint", "tensorflow.saved_model.save")


@dataclass(frozen=True, slots=True)
class Network(Trait):
    """A model whose inputs and outputs are symbolic. They are holes where they are not known."""

    inputs: Term
    outputs: Term
    line: int = field(compare=False)
    layers: tuple[Value, ...] | None = None
    """Of a `Sequential` one. Its inputs are None until a layer or the first call gives them."""
    is_declared: bool = True
    """Whether the inputs were given, and not found from the first call."""

    def lasting(self) -> Trait | None:
        return self if self.layers is None else None

    def parts(self) -> Iterable[Value]:
        return self.layers or ()


@dataclass(frozen=True, slots=True)
class Compiled(Trait):
    loss: Term
    line: int = field(compare=False)

    def lasting(self) -> None:
        return None


class Models(Domain):
    def __init__(self, asker: Asker) -> None:
        self._asker, self._run = asker, asker.run

    def call(self, call: Call) -> Value | None:
        run, name, model = self._run, values.canonical(call.name), call.receiver
        if not call.is_complete:
            return None
        if name == "keras.Sequential":
            return self._sequential(call)
        if name in ("keras.Model", "keras.Model.__init__") and (outputs := call.argument(1, "outputs")):
            inputs, made = self._asker.term(call.argument(0, "inputs") or UNKNOWN), model or Object()
            match results := self._asker.term(outputs):
                case [only]:  # Keras unpacks a list of one, and some versions a tuple.
                    results = only if isinstance(results, list) else HOLE
            run.learn(made, Network(inputs, results, call.node.lineno))
            return NONE if model else made
        if name in _KEEPING:
            return Object()
        called = model if name == "keras.Model.__call__" and model else call.callee
        if (network := run.trait(called, Network)) and len(call.args) == 1 and not defines(run, called, "call"):
            return self._apply(call.node, called, network, call.args[0])
        if model and (name.startswith("keras.Model.") or run.trait(model, Network)):
            return self._method(call, model)
        return None

    def attribute(self, node: Located, owner: Value, name: str) -> Value | None:
        network = self._run.trait(owner, Network)
        side = network and {"input": network.inputs, "output": network.outputs}.get(name.removesuffix("_shape"))
        if isinstance(side, Tensor) and side.shape:
            return Shape(side.shape, True) if name.endswith("_shape") else self._asker.value(side, node.lineno)
        # Its method may be called at any time.
        if network and name in ("add", "pop", "compile"):
            self._run.forget([owner])
        return None

    def _method(self, call: Call, model: Value) -> Value | None:
        run, network = self._run, self._run.trait(model, Network)
        if call.method == "add" and network and network.layers is not None and (layer := call.argument(0, "layer")):
            run.learn(model, self._added(call.node, network, layer))
            return NONE
        if call.method == "compile":
            run.learn(model, Compiled(self._asker.term(call.argument(1, "loss") or UNKNOWN), call.node.lineno))
            run.forget(value for value in call.operands() if not run.trait(value, Made))
            return NONE
        if call.method in _RUNS and not defines(run, model, "__call__"):
            result = self._on_data(call, model)
            run.forget(call.keywords[name] for name in call.keywords.keys() & {"callbacks"})
            return result
        if call.method == "compute_loss":
            return self._loss(call.node, model, call.argument(1, "y") or UNKNOWN, call.argument(2, "y_pred") or UNKNOWN)
        return Object() if call.method in _READING else None

    def _sequential(self, call: Call) -> Value | None:
        given = call.argument(0, "layers") or NONE
        if (layers := () if given == NONE else self._run.items(given)) is None:
            return None
        written = call.place(0, "layers")
        places = written.elts if isinstance(written, ast.List | ast.Tuple) else []
        network = Network(None, None, call.node.lineno, (), is_declared=False)
        for position, layer in enumerate(layers):
            network = self._added(places[position] if len(places) == len(layers) else call.node, network, layer)
        return Object.having(network)

    def _added(self, node: Located, network: Network, layer: Value) -> Network:
        assert network.layers is not None
        if network.inputs is None and not network.layers and (inputs := self._first_input(node, layer)) is not None:
            network = replace(network, inputs=inputs, outputs=inputs, is_declared=True)
            made = self._run.trait(layer, Made)
            if isinstance(layer, Tracked) or (made and made.call and made.call.function == "keras.layers.InputLayer"):
                return network
        outputs = network.outputs
        if outputs is not None:
            outputs = self._asker.term(self._run.call(node, layer, self._asker.value(outputs, node.lineno)))
            self._run.note(node, Seen(outputs))
        return replace(network, outputs=outputs, layers=(*(network.layers or ()), layer))

    def _first_input(self, node: Located, layer: Value) -> Term:
        """None if it leaves the model's input open."""
        if isinstance(layer, Tracked):
            return layer.tensor
        if inner := self._run.trait(layer, Network):
            return inner.inputs
        made = self._run.trait(layer, Made)
        if not (made and made.call):
            return None if self._run.trait(layer, Autocasts) or self._run.trait(layer, Lambda) else HOLE
        names = {"input_shape", "input_dim", "batch_input_shape", "input_length"} & made.call.keywords.keys()
        if not (names or made.call.function.endswith(("InputLayer", "Embedding"))):
            return None
        return self._asker.ask(node, terms.Call("stand_in.first_input", (made.call,)))

    def _apply(self, node: Located, model: Value, network: Network, data: Value) -> Value:
        asker, run, given = self._asker, self._run, self._asker.term(data)
        label, operands = messages.label(node, "the model"), values.tracked(run, [data])
        is_symbolic = any(each.tensor.kind == "symbolic" for each in operands)
        if network.is_declared and _is_plain(network.inputs) and _is_plain(given):
            specs = terms.with_tensors(
                network.inputs, lambda x: terms.Call("tensorflow.TensorSpec", (x.shape, x.dtype or "float32"))
            )
            arguments = [specs, network.layers is not None, data]
            data = asker.call(node, "stand_in.enter", arguments, blame=Blame(label, network.line, "the model"))
            if not values.tracked(run, [data]):
                return data
        elif network.layers is not None and not self._is_like_the_first(model, network, given):
            return asker.lost(node, label, [data])
        if network.layers is None:
            # Their sizes hold for any input that the model takes.
            outputs = terms.with_tensors(network.outputs, lambda x: replace(x, shape=x.shape and (None, *x.shape[1:])))
            kind: Term = "symbolic" if is_symbolic else "tensor"
            result = values.as_value(
                self._run, terms.with_tensors(outputs, lambda x: replace(x, kind=kind)), node.lineno
            )
            return result if _is_plain(outputs) else asker.lost(node, label)
        if not network.is_declared and isinstance(data, Tracked):
            data = data.changed(dtype=data.tensor.dtype if "float" in str(data.tensor.dtype) else None)
        for layer in network.layers:
            data = run.call(node, layer, data)
        return data

    def _is_like_the_first(self, model: Value, network: Network, given: Term) -> bool:
        """A model that takes its input's rank from the first call adjusts later ones, as each version sees fit."""
        if network.inputs is None and isinstance(given, Tensor) and given.shape:
            self._run.learn(model, replace(network, inputs=Tensor(None, (None,) * len(given.shape), "symbolic")))
            return True
        inputs = network.inputs
        return (
            isinstance(given, Tensor)
            and isinstance(inputs, Tensor)
            and len(given.shape or ()) == len(inputs.shape or "?")
        )

    def _on_data(self, call: Call, model: Value) -> Value:
        run, node, step = self._run, call.node, _RUNS[call.method][0]
        x, y = call.argument(0, "x") or UNKNOWN, NONE if step == "predict_step" else call.argument(1, "y") or NONE
        outputs = self._step(call, model, step, self._first_batch(call, x, y))
        if validation := call.keywords.get("validation_data"):
            x, y, *_ = *(run.items(validation) or [validation]), NONE, NONE
            self._step(call, model, "test_step", self._first_batch(call, x, y))
        if step != "predict_step":
            return Object()
        if not (isinstance(outputs, Tracked) and outputs.tensor.shape and outputs.tensor.dtype != "string"):
            return self._asker.lost(node, messages.label(node, call.method), [x])
        batch, *features = outputs.tensor.shape
        samples = None
        if isinstance(x, Tracked) and x.tensor.shape and "steps" not in call.keywords and len(call.args) < 4:
            samples = x.tensor.shape[0] if batch in (None, self._batch_size(call, x)) else None
        return outputs.changed(kind="array", shape=(samples, *features))

    def _first_batch(self, call: Call, x: Value, y: Value) -> Value | None:
        """As a step gets it: the inputs alone, or a tuple that starts with them."""
        asker, run = self._asker, self._run
        if isinstance(x, Dataset):
            return asker.value(x.element, x.line)
        if not _is_plain(asker.term(x)):
            run.forget([x, y])
            return None
        given = values.tracked(run, [x, y])
        if len({each.tensor.shape[0] for each in given if each.tensor.shape} - {None}) > 1:
            blame, refusal = Blame(messages.label(call.node, call.method)), Refusal("shape", _OTHER_LENGTHS)
            asker.report(call.node, Mistake(blame, call.method, given, refusal))
            return None
        data = x if y == NONE and isinstance(x, Tracked) else Tuple((x,) if y == NONE else (x, y))
        return values.with_tracked(run, data, lambda each: self._batch(call, each))

    def _step(self, call: Call, model: Value, step: str, data: Value | None) -> Value:
        """Gives the model's outputs, if the step is Keras's own."""
        run, node = self._run, call.node
        if defines(run, model, step):
            # Weights would be a third part of the data.
            if data and len(call.args) < 4 and not any(name.endswith("_weight") for name in call.keywords):
                run.call(node, members.method(run, node, model, step), data)
            else:
                run.forget([model])
            return UNKNOWN
        if data is None:
            return UNKNOWN
        x, y, *_ = *(data.items if isinstance(data, Tuple) else [data]), UNKNOWN, UNKNOWN
        outputs = run.call(node, model, x)
        if step != "predict_step" and not defines(run, model, "compute_loss"):
            self._loss(node, model, y, outputs)
        return outputs

    def _loss(self, node: Located, model: Value, labels: Value, outputs: Value) -> Value:
        compiled = self._run.trait(model, Compiled)
        is_one_loss = compiled and isinstance(compiled.loss, str | terms.Call | terms.Name)
        if not (compiled and is_one_loss and isinstance(labels, Tracked) and isinstance(outputs, Tracked)):
            return self._asker.lost(node, "compute_loss")
        blame = Blame(_loss_name(compiled.loss), compiled.line, "the loss")
        return self._asker.call(node, "stand_in.compute_loss", [compiled.loss, labels, outputs], blame=blame)

    def _batch(self, call: Call, data: Tracked) -> Tracked:
        shape = data.tensor.shape and (self._batch_size(call, data), *data.tensor.shape[1:])
        dtype = data.tensor.dtype
        if dtype and "float" in dtype:  # Keras converts these to its own dtype.
            dtype = None if Switch.KERAS_DTYPES in self._asker.switches else "float32"
        return data.changed(kind="tensor", shape=shape, dtype=dtype)

    def _batch_size(self, call: Call, data: Tracked) -> int | None:
        """Of the first batch."""
        samples, position = data.tensor.shape[0] if data.tensor.shape else None, _RUNS[call.method][1]
        if position is None or samples is None:
            return samples
        size = self._asker.term(call.argument(position, "batch_size") or NONE) or _BATCH_SIZE
        return min(size, samples) if type(size) is int else None


def _is_plain(term: Term) -> bool:
    """Whether it is a tensor of known rank, or a list or a tuple of them."""
    items = term if isinstance(term, list | tuple) else [term]
    return bool(items) and all(isinstance(item, Tensor) and item.shape is not None for item in items)


def _loss_name(loss: Term) -> str:
    name = loss.function if isinstance(loss, terms.Call) else loss.path if isinstance(loss, terms.Name) else loss
    return name.rpartition(".")[2] if isinstance(name, str) else "the loss"
