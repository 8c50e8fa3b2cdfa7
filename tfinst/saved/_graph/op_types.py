"""The groups of op types that reading, editing, checking and freezing treat alike."""

CONSTANTS = ("Const", "HostConst")
PLACEHOLDERS = ("Placeholder", "PlaceholderV2", "PlaceholderWithDefault")
VARIABLES = ("VarHandleOp", "VariableV2", "Variable")
REF_TABLES = ("HashTable", "MutableHashTable", "MutableHashTableOfTensors", "MutableDenseHashTable")
TABLES = (*REF_TABLES, *(f"{op}V2" for op in REF_TABLES))
NAMED_FORM = {f"Anonymous{op}": f"{op}V2" for op in REF_TABLES}
"""An anonymous table is made anew each time that its node runs."""

# Version 1 control flow.
SWITCHES = ("Switch", "RefSwitch")
MERGES = ("Merge", "RefMerge")
ENTERS = ("Enter", "RefEnter")
EXITS = ("Exit", "RefExit")
NEXT_ITERATIONS = ("NextIteration", "RefNextIteration")

STATEFUL_FORM = {
    "PartitionedCall": "StatefulPartitionedCall",
    "StatelessIf": "If",
    "StatelessCase": "Case",
    "StatelessWhile": "While",
}
CALLS = (*STATEFUL_FORM, *STATEFUL_FORM.values())
"""These pass their last inputs to their functions' arguments, in order."""
PLAIN_CALLS = ("PartitionedCall", "StatefulPartitionedCall")
LOOPS = ("While", "StatelessWhile")
