"""What each op type means in one model: by tfinst's catalogue, the model's own list, or one of its functions."""

from collections.abc import Callable

from tensorflow.core.framework.op_def_pb2 import OpDef, OpList

from tfinst import _tensorflow
from tfinst._binding import protos
from tfinst.schema import Op, catalog


class Definitions:
    def __init__(self, listed: OpList, signature_of: Callable[[str], OpDef | None]) -> None:
        self._list, self._signature_of = listed, signature_of
        self._listed = {op.name: op for op in listed.op}
        self._found: dict[str, Op] = {}

    def get(self, op_type: str) -> Op | None:
        """The generated class's definition, unless the model's own has other slots. A miss is not remembered."""
        found = self._found.get(op_type)
        if found is None:
            own = self.own(op_type)
            found = None if self._signature_of(op_type) else catalog.find_definition(op_type)
            if found is None or (own and not own.matches(found, "slots")):
                found = own or protos.installed(op_type)
            if found:
                self._found[op_type] = found
        return found

    def own(self, op_type: str) -> Op | None:
        op_def = self._own_op_def(op_type)
        try:
            return protos.from_op_def(op_def) if op_def else None
        except ValueError:
            return None

    def is_stateful(self, op_type: str) -> bool:
        """An op with no definition may be."""
        op_def = self._own_op_def(op_type) or _tensorflow.registered_op(op_type)
        return op_def is None or op_def.is_stateful

    def add(self, op_type: str) -> None:
        """A model that lists the definitions of its ops must list a new one too."""
        if self._listed and op_type not in self._listed and (op_def := _tensorflow.registered_op(op_type)):
            self._list.op.append(op_def)
            self._listed[op_type] = op_def

    def _own_op_def(self, op_type: str) -> OpDef | None:
        return self._signature_of(op_type) or self._listed.get(op_type)
