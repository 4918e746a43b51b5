"""Finding a model's files on Hugging Face, or in a folder of its layout. Needs no torch."""

import json
import os
from pathlib import Path

from vcf_esm.base.files import WEIGHT_FILES
from vcf_esm.errors import DownloadError, ModelError
from vcf_esm.model.named import NAMED


def download(identity: str) -> Path:
    """Download `repository@commit`, in the one form of its weights that is read, and return its folder."""
    repository, _, revision = identity.partition("@")
    folder = hub_file(repository, revision, "config.json").parent
    # A form that is at hand goes first: asking the hub for another would fail offline.
    forms = [form for name in WEIGHT_FILES for form in (name, f"{name}.index.json")]
    for form in sorted(forms, key=lambda form: not (folder / form).exists()):
        try:
            path = hub_file(repository, revision, form)
        except FileNotFoundError:
            continue
        if path.suffix == ".json":
            for shard in sorted(set(json.loads(path.read_text())["weight_map"].values())):
                hub_file(repository, revision, shard)
        return folder
    raise ModelError(f"{repository} has no {' or '.join(WEIGHT_FILES)}")


def weight_files(folder: Path) -> list[Path]:
    """The weights in a folder of the Hugging Face layout: one file, or its shards."""
    for name in map(Path, WEIGHT_FILES):
        files = sorted(folder.glob(name.name)) or sorted(folder.glob(f"{name.stem}-*-of-*{name.suffix}"))
        if files and (folder / "config.json").is_file():
            return files
    raise ModelError(f"{folder} is not a model: it needs config.json and {' or '.join(WEIGHT_FILES)}")


def hub_file(repository: str, revision: str, name: str) -> Path:
    """Download one file. Raises FileNotFoundError if the repository is there and lacks it."""
    # Otherwise the client calls the hub even for files that it has.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except RemoteEntryNotFoundError as error:
        raise FileNotFoundError(f"{repository} has no {name}") from error
    except Exception as error:  # The hub client lets its HTTP library's own errors through.
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        known = any(one.fingerprint and one.identity.startswith(f"{repository}@") for one in NAMED.values())
        remedy = "give --model a local copy" if known else "copy its folder from a Hugging Face cache"
        raise DownloadError(
            f"cannot download {name} of {repository} from Hugging Face ({reason}). "
            f"Without network access, {remedy}, or use --cached-only."
        ) from error
