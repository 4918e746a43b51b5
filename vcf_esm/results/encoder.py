"""Results as the text of our INFO fields."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import attrgetter

from vcf_esm.base.text import escape
from vcf_esm.results.fields import ALLELE_FIELDS, ENTRY_KEY, ENTRY_SUBFIELDS, JOINT_KEY, available
from vcf_esm.results.types import AlleleResult, IsoformResult, amino_acids_of, protein_position
from vcf_esm.scoring.table import Score

FORMATS = {"String": "s", "Integer": ".0f", "Float": "z.3f"}
"""By a field's type."""


class Encoder:
    """Writes the fields of a model that has certain scores."""

    def __init__(self, scores: Sequence[Score]) -> None:
        self.subfields = [field.key for field in available(ENTRY_SUBFIELDS, scores)]
        self._scores = scores
        self._fields = available(ALLELE_FIELDS, scores)
        self._attribute_fields = [field for field in self._fields if isinstance(field.source, str)]
        self._attributes = attrgetter(*(str(field.source) for field in self._attribute_fields))
        self._score_by_name = {score.name: score for score in scores}
        self._allele_templates = lru_cache(1024)(self._allele_template)
        self._score_templates = lru_cache(self._score_template)

    def fields(self, results: Sequence[AlleleResult], alts: int) -> str:
        """Write all our fields of a record that has this many ALTs."""
        if alts == 1:
            values = self._allele_values(results[0])
            text = self._allele_templates(*values).format_map(values)
        else:
            text = self._fields_of_several(results, alts)
        entries, joints = [], []
        for result in results:
            label, number = result.label, result.number
            entries += [self.entry(label, number, one) for one in result.isoforms if one.transcript]
            for joint in result.joints:
                joints.append(self.joint_entry(label, number, joint, joint.partners))
        return with_joint_field(f"{text};{ENTRY_KEY}={','.join(entries)}", joints)

    def joint_entry(self, label: str, alt_number: int, change: IsoformResult, partners: Sequence[str]) -> str:
        return f"{self.entry(label, alt_number, change)}|{'&'.join(partners)}"

    def subfield_texts(self, allele: AlleleResult, isoform: IsoformResult) -> list[str]:
        return self.entry(allele.label, allele.number, isoform).split("|")

    def entry(self, label: str, alt_number: int, one: IsoformResult) -> str:
        """Write one isoform's entry, with the subfields in the order of `ENTRY_SUBFIELDS`."""
        names = name_subfields(
            one.gene, one.gene_id, one.transcript, one.biotype, one.is_canonical, one.is_mane_select
        )
        hgvs_c = one.dna and f"{one.accession}:{one.dna}"
        hgvs_p = one.protein and f"{one.protein_accession}:{one.protein.replace('=', '%3D')}"
        residues = _residue_subfields(one.residue, one.removed, one.added, one.extent)
        untrained, trained = self._score_templates(*one.scores).format_map(one.scores).split(";")
        distance = "" if one.nmd_distance is None else one.nmd_distance
        loss = "||||"
        if one.pvs1 or one.exons:
            loss = _loss_subfields(one.lost, one.pvs1, one.pvs1_steps, one.product, one.exons)
        return (
            f"{label}|{alt_number}|{one.consequence}|{names}|{hgvs_c}|{hgvs_p}|{residues}{untrained}|"
            f"{one.nmd}|{distance}|{one.status!s}|{'&'.join(one.flags)}{trained}|{loss}|{one.role!s}"
        )

    def _score_template(self, *names: str) -> str:
        """Lay out the untrained scores' subfields, `;`, and the trained ones'. `names` have values."""
        untrained = trained = ""
        for score in self._scores:
            subfield = f"|{{{score.name}:{score.format}}}" if score.name in names else "|"
            if score.is_trained:
                trained += subfield
            else:
                untrained += subfield
        return f"{untrained};{trained}"

    def _allele_values(self, result: AlleleResult) -> dict[str, str]:
        """Write the values that an allele has, by the keys of their fields."""
        values = {}
        for field, value in zip(self._attribute_fields, self._attributes(result), strict=True):
            if field.type == "String":
                if value:
                    values[field.key] = _words(value)
            elif value is not None:
                values[field.key] = format(value, FORMATS[field.type])
        for name, value in result.scores.items():
            score = self._score_by_name.get(name)
            if score:
                values[score.field] = score.text(score.field_value(value))
        return values

    def _allele_template(self, *given: str) -> str:
        """Lay out the `Number=A` fields, of which those with these keys have values."""
        pairs = [f"{key}={{{key}}}" if key in given else f"{key}=." for key in self._keys_written(given)]
        return ";".join(pairs)

    def _keys_written(self, given: Sequence[str]) -> list[str]:
        written = {other for key in given for other in keys_written_with(key)}
        return [field.key for field in self._fields if field.key in written]

    def _fields_of_several(self, results: Sequence[AlleleResult], alts: int) -> str:
        columns: dict[str, list[str]] = defaultdict(lambda: ["."] * alts)
        for result in results:
            for key, value in self._allele_values(result).items():
                columns[key][result.number - 1] = value
        return ";".join(f"{key}={','.join(columns[key])}" for key in self._keys_written(list(columns)))


def with_joint_field(fields: str, joint_entries: Sequence[str]) -> str:
    """Add `ESM_JOINT` to a record's other fields, if it has entries."""
    if not joint_entries:
        return fields
    return f"{fields};{JOINT_KEY}={','.join(joint_entries)}"


@cache
def keys_written_with(key: str) -> list[str]:
    """List a key and those that its name starts with, since filter_vep takes it for any absent one."""
    return [field.key for field in ALLELE_FIELDS if key.startswith(field.key)]


@lru_cache(4096)
def name_subfields(
    gene: str, gene_id: str, transcript: str, biotype: str, is_canonical: bool, is_mane_select: bool
) -> str:
    """Write the subfields from SYMBOL to MANE_SELECT."""
    canonical = "YES" if is_canonical else ""
    mane_select = "YES" if is_mane_select else ""
    return (
        f"{escape(gene)}|{escape(gene_id)}|{escape(transcript)}|{escape(biotype)}|{canonical}|{mane_select}"
    )


@lru_cache(1024)
def _residue_subfields(residue: int, removed: str, added: str, extent: int) -> str:
    return f"{protein_position(residue, extent or len(removed))}|{amino_acids_of(removed, added)}"


@lru_cache(1024)
def _loss_subfields(lost: float | None, *words: str | tuple[str, ...]) -> str:
    share = "" if lost is None else format(lost, FORMATS["Float"])
    return "|".join([share, *map(_words, words)])


@lru_cache(1024)
def _words(words: str | tuple[str, ...]) -> str:
    if isinstance(words, str):
        return escape(words)
    return "&".join(map(escape, words))
