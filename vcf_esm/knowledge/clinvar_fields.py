"""ClinVar's classification, as another tool copied it into a VCF."""

from vcf_esm.base.text import whole_number
from vcf_esm.effects.sequences import common_prefix
from vcf_esm.knowledge import field_names as names
from vcf_esm.knowledge.clinvar import ClinVar, read_clinvar
from vcf_esm.knowledge.field_names import matching
from vcf_esm.vcf.info import AltInfo


class ClinVarFields:
    """The fields of a header that hold classifications, the most authoritative first."""

    def __init__(self, fields: list[str]) -> None:
        self.names = matching(fields, *names.SIGNIFICANCE)
        self.review_names = matching(fields, *names.REVIEW)
        conflicts, ids = matching(fields, names.CONFLICT), matching(fields, names.VARIATION_ID)
        self._companions = {
            name: [companion_of(name, each) for each in (self.review_names, conflicts, ids)]
            for name in self.names
        }

    def read(self, alt: AltInfo) -> ClinVar | None:
        for name, companions in self._companions.items():
            text, is_own = alt.value(name)
            if not text:
                continue
            review, conflict, variation_id = (alt.value(field).text if field else "" for field in companions)
            found = read_clinvar(text, review, conflict, name)
            if found:
                return found._replace(variation_id=whole_number(variation_id), is_of_site=not is_own)
        return None


def companion_of(label_field: str, fields: list[str]) -> str | None:
    """The field whose name starts most like the label's, as two copies of ClinVar may differ in age."""
    if label_field.upper().endswith("CLIN_SIG"):
        # VEP pools all submissions, and ClinVar's stars are for its verdict on them.
        return None
    return max(fields, key=lambda field: common_prefix(field, label_field), default=None)
