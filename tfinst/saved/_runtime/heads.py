"""Cuts a flat graph down to some of its signature's outputs.

Pruning is not enough: in a traced function every result waits for every stateful node, and one call, branch or loop
may compute several heads. So this follows data edges, output by output.
"""

import copy
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import NameAttrList
from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef

from tfinst.saved._edit.document import Document
from tfinst.saved._graph import calls, effects, reach
from tfinst.saved._graph.frames import Frames
from tfinst.saved._graph.op_types import CALLS, LOOPS
from tfinst.saved._graph.order import in_order
from tfinst.saved._graph.references import Role, tensor_names
from tfinst.saved._graph.store import Body, Record, Source, Store, delete_where
from tfinst.saved._runtime.restoring import resource


def keep(document: Document, signature: SignatureDef, keys: Collection[str]) -> None:
    """Leaves the rest, and the inputs that only the rest takes, for a new document to prune."""
    main = document.store.main
    dropped = tensor_names({key: signature.outputs.pop(key) for key in set(signature.outputs) - set(keys)})
    results = [reference for reference in document.references.of(main).outer if reference.role is Role.RESULT]
    kept = [main.resolve(reference.text) for reference in results]
    kept = _Cutter(document.store).cut(main, kept, map(main.resolve, dropped))
    for reference, source in zip(results, kept, strict=True):
        reference.write(source.name)
    needed = reach.upstream(source.record for source in kept)
    for key, info in list(signature.inputs.items()):
        if needed.isdisjoint(main.resolve(name).record for name in tensor_names({key: info})):
            del signature.inputs[key]
            signature.defaults.pop(key, None)


class _Cutter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._frames, self._writes, self._taken = cache(Frames), cache(effects.writes), cache(self._arguments_for)

    def cut(
        self, body: Body, kept: Sequence[Source], dropped: Iterable[Source], arguments: Collection[Record] = ()
    ) -> list[Source]:
        """Unhooks what only `dropped` needs, these arguments, and what is computed from either. Returns `kept` anew."""
        records = in_order(body)
        inputs = {record: record.sources() for record in records}
        live = self._with_writes(kept, records)
        unwanted = self._needs(dropped) - live
        alive = {source.record for source in live}
        dead = {record for record, _ in unwanted if not record.is_argument} | set(filter(self._writes, records))
        dead = dead - alive | set(arguments)
        # For each node that loses outputs, those that stay.
        ports: dict[Record, list[int]] = {}

        def is_gone(source: Source) -> bool:
            return source.record in dead or source.port not in ports.get(source.record, [source.port])

        def moved(source: Source) -> Source:
            record, port = source
            return Source(record, ports[record].index(int(port))) if record in ports else source

        # The second round follows the back edges of version 1 loops.
        for record in records * 2:
            loses_input = any(map(is_gone, inputs[record] + self._pivots(record)))
            if record not in alive and loses_input:
                dead.add(record)
            elif record in alive and self._is_divisible(record):
                outputs = record.outputs()
                if loses_input or not unwanted.isdisjoint(outputs):
                    ports[record] = [port for port, output in enumerate(outputs) if output in live]

        # A dead node hands on what it waited for, such as a check of the inputs.
        waits: dict[Record, dict[Record, None]] = {argument: {} for argument in arguments}

        def awaited(controls: Iterable[Record]) -> dict[Record, None]:
            return {each: None for control in controls for each in waits.get(control, [control])}

        for record in records:
            if record in dead:
                controls = [control for control in record.controls() if not self._frames(body).context(control)]
                waits[record] = awaited([*controls, *(other for other, _ in inputs[record] if other in waits)])
            elif record in ports:
                stay = [slot for slot, source in enumerate(inputs[record]) if not is_gone(source)]
                slots = ports[record] if record.proto.op in ("IdentityN", *LOOPS) else stay
                self._narrow(record, slots, ports[record], unwanted)
                inputs[record] = [inputs[record][slot] for slot in slots]
        for record in set(records) - dead:
            after = [f"^{control.proto.name}" for control in awaited(record.controls())]
            record.proto.input[:] = [moved(source).spelling() for source in inputs[record]] + after
        if body.function:
            body.set_control_returns(awaited(body.control_returns()))
            names = {record.proto.name for record in dead}
            delete_where(body.function.node_def, lambda node: node.name in names)
        return list(map(moved, kept))

    def _needs(self, sources: Iterable[Source]) -> set[Source]:
        found = set(sources)
        pending = list(found)
        while pending:
            record, port = pending.pop()
            inputs = record.sources()
            if self._is_divisible(record):
                inputs = self._feeding(record, int(port), inputs)
            fresh = {*inputs, *self._pivots(record)} - found
            found |= fresh
            pending += fresh
        return found

    def _with_writes(self, kept: Sequence[Source], records: Iterable[Record]) -> set[Source]:
        """A write is needed if what it writes to is."""
        live, targets = self._needs(kept), {}
        for record in filter(self._writes, records):
            handles = (each for each in record.sources() if (dtype := each.dtype()) and _is_handle(dtype))
            targets[record] = _resources(self._needs(handles))
        while True:
            state = _resources(live)
            fresh = {Source(record, 0) for record, written in targets.items() if written & state} - live
            if not fresh:
                return live
            live |= self._needs(fresh)

    def _pivots(self, record: Record) -> list[Source]:
        """In version 1 control flow, a control edge says whether a node runs at all."""
        return [Source(control, 0) for control in record.controls() if self._frames(record.body).context(control)]

    def _is_divisible(self, record: Record) -> bool:
        return record.proto.op in ("IdentityN", *CALLS) and not self._writes(record)

    def _feeding(self, record: Record, port: int, inputs: Sequence[Source]) -> list[Source]:
        """What one output needs. A loop's variable needs other variables, and the loop's condition."""
        node = record.proto
        if node.op == "IdentityN":
            return [inputs[port]]
        first = calls.first_argument(node)
        taken = [
            self._taken(callee.name, 0 if _is_condition(callee, record) else port) for callee in calls.callees(node)
        ]
        slots = {*range(first), *(first + position for positions in taken for position in positions)}
        if node.op in LOOPS:
            return [inputs[port], *(Source(record, slot) for slot in slots)]
        return [inputs[slot] for slot in slots]

    def _arguments_for(self, function: str, result: int) -> list[int]:
        needed = self._needs([self._store.functions[function].results()[result]])
        return [record.position for record, _ in needed if record.is_argument]

    def _narrow(self, record: Record, slots: Sequence[int], ports: Sequence[int], unwanted: set[Source]) -> None:
        """Leaves a node these inputs and outputs, and gives it copies of its functions to match."""
        node = record.proto
        first = calls.first_argument(node)
        positions = [slot - first for slot in slots if slot >= first]
        dropped = [port for port, output in enumerate(record.outputs()) if output in unwanted]
        for callee in calls.callees(node):
            results = ([0], []) if _is_condition(callee, record) else (ports, dropped)
            self._narrow_function(calls.give_copy(callee, self._store.graph), positions, *results)
        for name in ("Tin", "Tout", "T", "output_shapes", "_output_shapes"):
            for _, items in node.attr[name].list.ListFields() if name in node.attr else ():
                _pick(items, positions if name == "Tin" else ports)
        for name in ("_read_only_resource_inputs", "_num_original_outputs"):
            node.attr.pop(name, None)
        node.ClearField("experimental_type")

    def _narrow_function(self, function: Any, positions: list[int], ports: Sequence[int], dropped: list[int]) -> None:
        body, signature = Body(self._store, function), function.signature
        results = body.results()
        lost = [argument for position, argument in enumerate(body.arguments.values()) if position not in positions]
        kept = self.cut(body, [results[port] for port in ports], [results[port] for port in dropped], lost)
        _pick(signature.input_arg, positions)
        _pick(signature.output_arg, ports)
        function.ret.clear()
        function.ret.update({arg.name: each.spelling() for arg, each in zip(signature.output_arg, kept, strict=True)})
        if "_input_shapes" in function.attr:
            _pick(function.attr["_input_shapes"].list.shape, positions)
        attrs = [copy.deepcopy(function.arg_attr[position]) for position in positions]
        function.arg_attr.clear()
        function.resource_arg_unique_id.clear()
        for position, held in enumerate(attrs):
            function.arg_attr[position].CopyFrom(held)


def _is_condition(callee: NameAttrList, call: Record) -> bool:
    return call.proto.op in LOOPS and callee is call.proto.attr["cond"].func


def _is_handle(dtype: tf.DType) -> bool:
    return dtype == tf.resource or dtype != dtype.base_dtype


def _resources(sources: Iterable[Source]) -> set[object]:
    return {resource(record.proto) for record, _ in sources if record.is_stateful}


def _pick(field: Any, positions: Sequence[int]) -> None:
    items = [copy.deepcopy(field[position]) for position in positions if position < len(field)]
    del field[:]
    field.extend(items)
