"""A small abstract interpreter for one file of Python. It knows no library: a `Domain` teaches it one.

| files | job |
|---|---|
| `values`, `containers`, `scopes` | the immutable values, each with its `join` |
| `state`, `heap` | what holds at one point; learning, forgetting and joining |
| `domain`, `run` | the questions that the engine asks of a domain, and those that a domain can ask back |
| `members`, `items`, `operators`, `conditions`, `builtin`, `calls` | what Python does with values |
| `expressions`, `statements`, `loops`, `attempts`, `targets` | the walk over the syntax tree |
| `interpreter`, `limits` | where to start, and when to give up |
"""
