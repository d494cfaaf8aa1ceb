"""A parsed manifest as bytes, to hand to other workers and to start each build from."""

import dataclasses
import pickle
from typing import Any

from dbt.contracts.graph.manifest import Manifest


def save_manifest(manifest: Any) -> bytes:
    # A Manifest pickles itself with its lookup tables in the wrong places, so only its content is kept.
    manifest.build_flat_graph()
    names = [field.name for field in dataclasses.fields(manifest) if not field.name.startswith("_")]
    return pickle.dumps({name: getattr(manifest, name) for name in names if name != "source_patches"})


def load_manifest(saved: bytes) -> Any:
    return Manifest(**pickle.loads(saved))
