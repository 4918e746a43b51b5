"""Head files: small trained networks that read the model's states. Opening one reads its header only.

A head is a safetensors file. Its header describes it and holds the hash of its arrays, which keys its
matrices in the cache and is checked whenever the arrays are read.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from vcf_esm.base.files import StrPath, open_output
from vcf_esm.errors import ModelError, UsageError
from vcf_esm.model.identity import Model, name_of
from vcf_esm.model.keys import MatrixKind, sequence_hash

FORMAT_VERSION = 1
PATH, INDEL_PATH, DDG = "PATH", "INDEL_PATH", "DDG"
SHIPPED = Path(__file__).parent.parent / "heads"
_HEADER_KEY = "vcf-esm head"
_TRAINING = "training"


class TrainingProteins(NamedTuple):
    """What a head has seen. `protein in seen` asks by sequence; an isoform is caught by its gene."""

    hashes: frozenset[bytes]
    genes: frozenset[str]

    def __contains__(self, protein: object) -> bool:
        return isinstance(protein, str) and sequence_hash(protein) in self.hashes


@dataclass(frozen=True)
class Head:
    path: Path
    field: str
    model: str
    """The identity of the model whose states it reads."""
    digest: str
    network: dict[str, Any]
    """The arguments that build its network."""
    settings: dict[str, Any]
    """What turns its cached matrices into scores."""

    @cached_property
    def kind(self) -> MatrixKind:
        return MatrixKind(self.field.lower(), head=self.digest[:16])

    @cached_property
    def training_proteins(self) -> TrainingProteins:
        listed = json.loads(self._arrays()[_TRAINING].tobytes())
        return TrainingProteins(frozenset(map(bytes.fromhex, listed["hashes"])), frozenset(listed["genes"]))

    def weights(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in self._arrays().items() if name != _TRAINING}

    def _arrays(self) -> dict[str, np.ndarray]:
        try:
            arrays = load_file(self.path)
        except (SafetensorError, OSError) as error:
            raise ModelError(f"the head {self.path} cannot be read ({error})") from error
        if _digest(self.network, arrays) != self.digest:
            raise ModelError(f"the head {self.path} is damaged: its weights fail their checksum")
        return arrays


def heads_of(model: Model, files: Sequence[StrPath] = ()) -> dict[str, Head]:
    """By field: the heads that ship for the model, unless one of the files takes their place."""
    shipped = map(read_head, sorted(SHIPPED.glob("*.safetensors")))
    chosen: dict[str, Head] = {}
    for head in map(read_head, files):
        if head.field not in (PATH, INDEL_PATH, DDG):
            raise UsageError(f"{head.path} holds a {head.field}, which --head does not take")
        if head.model not in model.identities:
            raise UsageError(f"the head {head.path} was trained on {name_of(head.model)}, not {model.name}")
        if head.field in chosen:
            raise UsageError(f"the heads {chosen[head.field].path} and {head.path} both give {head.field}")
        chosen[head.field] = head
    return {head.field: head for head in shipped if head.model == model.identity} | chosen


def read_head(path: StrPath) -> Head:
    if not Path(path).is_file():
        raise UsageError(f"the head {path} is not a file")
    try:
        with safe_open(path, "numpy") as stored:
            header = json.loads((stored.metadata() or {})[_HEADER_KEY])
        if header["format"] != FORMAT_VERSION:
            raise ModelError(
                f"the head {path} has format {header['format']}, and this vcf-esm reads format "
                f"{FORMAT_VERSION}. Use the release that trained it, or train it again."
            )
        if header.pop("checksum") != _checksum(header):
            raise ModelError(f"the head {path} is damaged: its header fails its checksum")
        del header["format"]
        return Head(Path(path), **header)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError(f"{path} is not a head from `vcf-esm train`, or is cut short") from error


def write_head(
    path: StrPath,
    field: str,
    model: Model,
    network: dict[str, Any],
    weights: Mapping[str, np.ndarray],
    settings: dict[str, Any],
    seen: TrainingProteins,
) -> None:
    listed = {"hashes": sorted(digest.hex() for digest in seen.hashes), "genes": sorted(seen.genes)}
    arrays = {**weights, _TRAINING: np.frombuffer(json.dumps(listed).encode(), np.uint8)}
    header = {
        "format": FORMAT_VERSION,
        "field": field,
        "model": model.identity,
        "digest": _digest(network, arrays),
        "network": network,
        "settings": settings,
    }
    with open_output(path) as stream:
        stream.write(save(arrays, {_HEADER_KEY: json.dumps(header | {"checksum": _checksum(header)})}))


def _checksum(header: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(header).encode()).hexdigest()


def _digest(network: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(json.dumps(network).encode())
    for name in sorted(arrays):
        digest.update(name.encode() + arrays[name].tobytes())
    return digest.hexdigest()
