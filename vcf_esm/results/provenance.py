"""The run of `annotate` that wrote a VCF, as its header records it."""

import re
from dataclasses import dataclass
from typing import Self

from vcf_esm.base.text import printable
from vcf_esm.effects.nmd import NMD_RULES
from vcf_esm.errors import UsageError
from vcf_esm.method.isoforms import Sensitivity
from vcf_esm.reference.index import IndexMetadata
from vcf_esm.results.fields import ENTRY_KEY, JOINT_KEY
from vcf_esm.results.summarize import Rules
from vcf_esm.scoring.table import SCORES, Score
from vcf_esm.vcf.header import Header


@dataclass(frozen=True)
class Run:
    provenance: dict[str, str]
    model_name: str
    model_identity: str
    """Empty if the header has lost it."""
    rules: Rules
    scores: list[Score]
    """Those that the header declares."""
    entry_subfields: list[str]
    joint_subfields: list[str]

    @property
    def assembly(self) -> str | None:
        """That of the reference, if it was known."""
        found = re.search(r"\((\S+)\)$", self.provenance.get("reference", ""))
        return found[1] if found else None

    @classmethod
    def of(cls, header: Header, name: str) -> Self:
        subfields = header.subfields(ENTRY_KEY)
        if not subfields or not header.info_line("ESM_STATUS"):
            raise UsageError(f"{name} lacks the ESM or ESM_STATUS field: run `vcf-esm annotate` on it first")
        provenance = header.provenance()
        model_name, model_identity = "an unrecorded model", ""
        if model := re.fullmatch(r"(.*) \((\S+)\)", provenance.get("model", "")):
            model_name, model_identity = model.groups()
        return cls(
            provenance=provenance,
            model_name=model_name,
            model_identity=model_identity,
            rules=_rules_of(provenance),
            scores=[score for score in SCORES.values() if header.info_line(score.field)],
            entry_subfields=subfields,
            joint_subfields=header.subfields(JOINT_KEY) or [],
        )


def _rules_of(provenance: dict[str, str]) -> Rules:
    nmd_rule = provenance.get("nmd_rule")
    cutoffs = re.findall(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?", provenance.get("isoform_sensitive", ""))
    return Rules(nmd_rule if nmd_rule in NMD_RULES else None, Sensitivity(*map(float, cutoffs[:3])))


def describe_reference(about: IndexMetadata) -> str:
    text = f"{about.annotation} on {about.genome} ({about.assembly or 'unknown assembly'})"
    return printable(" ".join(text.split()))
