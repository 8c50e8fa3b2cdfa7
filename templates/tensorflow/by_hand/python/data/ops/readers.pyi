from typing import Any

from tensorflow._datasets import Reader
from tensorflow._types import Unknown
from tensorflow.python.framework.tensor import Tensor
from typing_extensions import Self, TypeVar

# mypy sees each `__new__`, whose union lets a name go on to hold any dataset. The other checkers see `__init__`.
MYPY = False
# mypy would take a plain `Self | Any` for `Self`.
_LaterStep = TypeVar("_LaterStep", default=Any)

class FixedLengthRecordDatasetV2(Reader[Tensor]):
    if False:
        def __new__(
            cls,
            filenames: Unknown,
            record_bytes: Unknown,
            header_bytes: Unknown = None,
            footer_bytes: Unknown = None,
            buffer_size: Unknown = None,
            compression_type: Unknown = None,
            num_parallel_reads: Unknown = None,
            name: str | None = None,
        ) -> Self | _LaterStep: ...  # type: ignore[misc]
    if not MYPY:
        def __init__(
            self,
            filenames: Unknown,
            record_bytes: Unknown,
            header_bytes: Unknown = None,
            footer_bytes: Unknown = None,
            buffer_size: Unknown = None,
            compression_type: Unknown = None,
            num_parallel_reads: Unknown = None,
            name: str | None = None,
        ) -> None: ...

class TextLineDatasetV2(Reader[Tensor]):
    if False:
        def __new__(
            cls,
            filenames: Unknown,
            compression_type: Unknown = None,
            buffer_size: Unknown = None,
            num_parallel_reads: Unknown = None,
            name: str | None = None,
        ) -> Self | _LaterStep: ...  # type: ignore[misc]
    if not MYPY:
        def __init__(
            self,
            filenames: Unknown,
            compression_type: Unknown = None,
            buffer_size: Unknown = None,
            num_parallel_reads: Unknown = None,
            name: str | None = None,
        ) -> None: ...

class TFRecordDatasetV2(Reader[Tensor]):
    if False:
        def __new__(
            cls,
            filenames: Unknown,
            compression_type: Unknown = None,
            buffer_size: Unknown = None,
            num_parallel_reads: Unknown = None,
            name: str | None = None,
        ) -> Self | _LaterStep: ...  # type: ignore[misc]
    if not MYPY:
        def __init__(
            self,
            filenames: Unknown,
            compression_type: Unknown = None,
            buffer_size: Unknown = None,
            num_parallel_reads: Unknown = None,
            name: str | None = None,
        ) -> None: ...
