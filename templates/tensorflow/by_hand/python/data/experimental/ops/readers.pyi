from typing import Any

from tensorflow._datasets import Reader
from tensorflow._types import Unknown
from tensorflow.python.data.ops.readers import MYPY, _LaterStep
from typing_extensions import Self

class CsvDatasetV2(Reader[Any]):
    if False:
        def __new__(
            cls,
            filenames: Unknown,
            record_defaults: Unknown,
            compression_type: Unknown = None,
            buffer_size: Unknown = None,
            header: Unknown = False,
            field_delim: Unknown = ",",
            use_quote_delim: Unknown = True,
            na_value: Unknown = "",
            select_cols: Unknown = None,
            exclude_cols: Unknown = None,
        ) -> Self | _LaterStep: ...  # type: ignore[misc]
    if not MYPY:
        def __init__(
            self,
            filenames: Unknown,
            record_defaults: Unknown,
            compression_type: Unknown = None,
            buffer_size: Unknown = None,
            header: Unknown = False,
            field_delim: Unknown = ",",
            use_quote_delim: Unknown = True,
            na_value: Unknown = "",
            select_cols: Unknown = None,
            exclude_cols: Unknown = None,
        ) -> None: ...

class SqlDatasetV2(Reader[Any]):
    if False:
        def __new__(
            cls, driver_name: Unknown, data_source_name: Unknown, query: Unknown, output_types: Unknown
        ) -> Self | _LaterStep: ...  # type: ignore[misc]
    if not MYPY:
        def __init__(
            self, driver_name: Unknown, data_source_name: Unknown, query: Unknown, output_types: Unknown
        ) -> None: ...
