"""GA4GH phenopackets, of version 1 or 2, in JSON or YAML: one packet, a family or a cohort."""

import json
import re
from typing import Any

from vcf_esm.errors import MalformedInputError
from vcf_esm.knowledge.phenotype_text import Mention

_YAML_FEATURES = re.compile(r"^[\s-]*phenotypic_?[fF]eatures:", re.MULTILINE)


def is_phenopacket(text: str) -> bool:
    return text.lstrip().startswith("{") or bool(_YAML_FEATURES.search(text))


def read_phenopackets(text: str) -> tuple[dict[str, list[Mention]], list[Mention] | None]:
    """The features under each of a subject's IDs, and those of the document's proband if it has one."""
    document = _parse(text)
    try:
        proband = document.get("proband", document)
        packets = document.get("members") or [proband, *document.get("relatives", [])]
        by_id = {}
        for packet in packets:
            subject = packet.get("subject", {})
            names = [subject.get("id", packet.get("id", "")), *subject.get("alternateIds", [])]
            names += [sample["id"] for sample in packet.get("biosamples", [])]
            by_id.update(dict.fromkeys(map(str, names), _features(packet)))
        return by_id, None if "members" in document else _features(proband)
    except (AttributeError, KeyError, TypeError) as error:
        raise MalformedInputError(f"--hpo: the file is not laid out as a phenopacket ({error})") from error


def _parse(text: str) -> Any:
    import yaml

    try:
        return json.loads(text) if text.lstrip().startswith("{") else yaml.safe_load(text)
    except (ValueError, yaml.YAMLError) as error:
        raise MalformedInputError(f"--hpo: the phenopacket cannot be read: {error}") from error


def _features(packet: dict[str, Any]) -> list[Mention]:
    mentions = []
    for feature in packet.get("phenotypicFeatures") or packet.get("phenotypic_features") or []:
        term_id = str(feature["type"]["id"]).strip()
        is_excluded = str(feature.get("excluded", feature.get("negated"))).lower() == "true"
        mentions.append(Mention(term_id, term_id, is_excluded))
    return mentions
