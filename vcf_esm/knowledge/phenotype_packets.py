"""GA4GH phenopackets, of version 1 or 2, in JSON or YAML: one packet, a family or a cohort."""

import json
import re
from typing import Any

from vcf_esm.errors import MalformedInputError
from vcf_esm.knowledge.phenotype_text import Mention

_JSON_START = re.compile(r"\s*(\[\s*)?\{")
_YAML_FEATURES = re.compile(r"^[\s-]*phenotypic_?[fF]eatures:", re.MULTILINE)


def is_phenopacket(text: str) -> bool:
    return bool(_JSON_START.match(text) or _YAML_FEATURES.search(text))


def read_phenopackets(text: str) -> tuple[dict[str, list[Mention]], list[str]]:
    """The features under each of a subject's IDs, and the IDs of the document's proband if it has one."""
    document = _parse(text)
    if isinstance(document, list):
        document = {"members": document}
    try:
        proband = document.get("proband", document)
        by_id = {}
        for packet in document.get("members") or [proband, *document.get("relatives", [])]:
            by_id.update(dict.fromkeys(_subject_ids(packet), _features(packet)))
        return by_id, [] if "members" in document else _subject_ids(proband)
    except (AttributeError, KeyError, TypeError) as error:
        raise MalformedInputError(f"--hpo: the file is not laid out as a phenopacket ({error})") from error


def _parse(text: str) -> Any:
    import yaml

    try:
        return json.loads(text) if _JSON_START.match(text) else yaml.safe_load(text)
    except (ValueError, yaml.YAMLError) as error:
        raise MalformedInputError(f"--hpo: the phenopacket cannot be read: {error}") from error


def _subject_ids(packet: dict[str, Any]) -> list[str]:
    subject = packet.get("subject", {})
    ids = [subject.get("id") or packet.get("id") or "an unnamed subject", *subject.get("alternateIds", [])]
    ids += [sample["id"] for sample in packet.get("biosamples", [])]
    return list(map(str, ids))


def _features(packet: dict[str, Any]) -> list[Mention]:
    mentions = []
    for feature in packet.get("phenotypicFeatures") or packet.get("phenotypic_features") or []:
        term_id = str(feature["type"]["id"]).strip()
        is_excluded = str(feature.get("excluded", feature.get("negated"))).lower() == "true"
        mentions.append(Mention(term_id, term_id, is_excluded))
    return mentions
