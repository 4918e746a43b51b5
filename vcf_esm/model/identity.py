"""Which weights a model name stands for. Needs no weights for a name.

torch is needed only the first time that local weights are seen, unless they are a named model's very files.
"""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import ModelError, UsageError
from vcf_esm.model.hub import hub_file, weight_files
from vcf_esm.model.named import NAMED

DEFAULT_MODEL = "esm2-650m"
NAMED_MODELS = {name: named.identity for name, named in NAMED.items()}
# The smallest named model takes nearly twice this, in float16.
_TOO_SMALL_FOR_A_COPY = 8 * 2**20


@dataclass(frozen=True)
class Model:
    name: str
    """What messages and headers call it."""
    identity: str
    """The cache key: `repository@commit`, or `sha256:...` of local weights."""
    path: Path | None = None
    former_identity: str | None = None
    """Of a named model's local copy: its `sha256:` key, which stored scores and heads may still have."""

    @property
    def identities(self) -> tuple[str, ...]:
        """Every key that is read. Only the first is written."""
        return (self.identity, self.former_identity) if self.former_identity else (self.identity,)


def name_of(identity: str) -> str:
    return next((name for name, pinned in NAMED_MODELS.items() if pinned == identity), identity)


def identify(model: str, folders: CacheFolders) -> Model:
    """Resolve a name, a hub ID (`owner/name` or `owner/name@revision`), a folder or a `.pt` file."""
    for name, pinned in NAMED_MODELS.items():
        if model.lower() == name or model in (pinned, pinned.partition("@")[0]):
            return Model(name, pinned)
    path = Path(model)
    if path.exists():
        return _identify_local(path, folders)
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+(@[\w.-]+)?", model) or path.suffix == ".pt":
        raise UsageError(
            f"unknown model '{model}': give one of {', '.join(NAMED_MODELS)}, a Hugging Face ID, "
            "or a folder or .pt file that exists"
        )
    repository, _, revision = model.partition("@")
    if not re.fullmatch("[0-9a-f]{40}", revision):
        revision = hub_file(repository, revision or "main", "config.json").parent.name
    return Model(repository, f"{repository}@{revision}")


def _identify_local(path: Path, folders: CacheFolders) -> Model:
    files = [path / "config.json", *weight_files(path)] if path.is_dir() else [path]
    digest = hashlib.sha256("".join(map(folders.digest, files)).encode()).hexdigest()
    names = {key: name for name, named in NAMED.items() for key in (named.files, named.fingerprint) if key}
    name = names.get(digest)
    if not name and sum(file.stat().st_size for file in files) > _TOO_SMALL_FOR_A_COPY:
        name = names.get(folders.remembered(f"weights {digest}", lambda: _fingerprint(path)))
    if name:
        return Model(name, NAMED_MODELS[name], path, former_identity=f"sha256:{digest}")
    # A folder's name is no evidence, so messages and headers must not show it as a named model's.
    name = path.resolve().name
    return Model(f"./{name}" if name.lower() in NAMED else name, f"sha256:{digest}", path)


def _fingerprint(path: Path) -> str:
    from vcf_esm.model.checkpoint import read_checkpoint

    try:
        return read_checkpoint(path).fingerprint()
    except (ModelError, KeyError):  # No language model: the run that needs one says so.
        return "none"
