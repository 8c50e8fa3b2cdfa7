"""What a SavedModel needs beside its graph: a checkpoint and assets."""

import contextlib

from google.protobuf.message import DecodeError
from tensorflow.core.protobuf.meta_graph_pb2 import AssetFileDef, MetaGraphDef


def asset_names(meta_graph: MetaGraphDef) -> list[str]:
    """The files of `assets/` that the loaders feed to the graph."""
    assets = list(meta_graph.asset_file_def)
    # Older exporters list them in a collection.
    if not assets and (collection := meta_graph.collection_def.get("saved_model_assets")):
        with contextlib.suppress(DecodeError):
            assets = [AssetFileDef.FromString(item.value) for item in collection.any_list.value]
    return [asset.filename for asset in assets]
