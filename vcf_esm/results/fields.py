"""Every output field, declared once. The header, the codec and the manual's tables come from here."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from vcf_esm.acmg.pvs1 import CAVEAT, Strength
from vcf_esm.results.types import AlleleStatus, Role
from vcf_esm.scoring.table import SCORES, Score


class Field(NamedTuple):
    key: str
    type: str
    description: str
    source: str | Score
    """The attribute of the result that it holds, or the score."""


def _field(score: Score) -> Field:
    return Field(score.field, "Integer" if score.is_evidence else "Float", score.description, score)


def _subfield(score: Score) -> Field:
    signed = ", but signed" if score.is_distance else ""
    evidence = "; evidence on the reporting transcript only" if score.is_evidence else ""
    return _field(score)._replace(key=score.name, description=f"As {score.field}{signed}{evidence}")


_LLR, *_OTHER_UNTRAINED = _UNTRAINED = [score for score in SCORES.values() if not score.is_trained]
_TRAINED = [score for score in SCORES.values() if score.is_trained]

ALLELE_FIELDS = (
    Field("ESM_GENE", "String", "Gene that the other ESM_ fields describe", "gene"),
    Field("ESM_TRANSCRIPT", "String", "Its reporting transcript", "transcript"),
    Field("ESM_STATUS", "String", f"One of {', '.join(AlleleStatus)}", "status"),
    _field(_LLR),
    Field(
        "ESM_LLR_MIN",
        "Float",
        "Lowest LLR over the counted isoforms of all real genes; missing if --isoforms leaves one out",
        "spread.min",
    ),
    Field("ESM_LLR_MAX", "Float", "Highest LLR over the gene's counted isoforms", "spread.max"),
    Field(
        "ESM_LLR_SD",
        "Float",
        "Population standard deviation of the LLR over the gene's counted isoforms, if all have one",
        "spread.sd",
    ),
    Field(
        "ESM_ISV",
        "Integer",
        "1 if isoform-sensitive in some gene, 0 if not; missing if that is open",
        "spread.is_sensitive",
    ),
    *map(_field, _OTHER_UNTRAINED),
    Field("ESM_NMD", "String", "50 bp rule: trigger, escape, or uncertain if its two forms differ", "nmd"),
    Field(
        "ESM_LOST",
        "Float",
        "Share of the residues that a stop-gain, frameshift or inferred product lacks",
        "lost",
    ),
    Field("ESM_PVS1", "String", f"PVS1 strength, one of {', '.join(Strength)}. {CAVEAT}", "pvs1"),
    *map(_field, _TRAINED),
    Field(
        "ESM_MORE_GENES",
        "String",
        "Further genes that a long allele covers whole, which have no entries",
        "more_genes",
    ),
)

ENTRY_KEY = "ESM"
ENTRY_SUBFIELDS = (
    Field("Allele", "String", "The ALT as VEP writes it", "label"),
    Field("ALLELE_NUM", "Integer", "Which ALT, from 1", "number"),
    Field("Consequence", "String", "Sequence Ontology terms", "consequence"),
    Field("SYMBOL", "String", "Gene symbol", "gene"),
    Field("Gene", "String", "Gene ID", "gene_id"),
    Field("Feature", "String", "Transcript ID, as the annotation writes it", "transcript"),
    Field("BIOTYPE", "String", "Transcript biotype", "biotype"),
    Field("CANONICAL", "String", "YES if Ensembl canonical or RefSeq Select", "is_canonical"),
    Field("MANE_SELECT", "String", "YES if MANE Select", "is_mane_select"),
    Field("HGVSc", "String", "The change in the coding sequence", "hgvs_c"),
    Field("HGVSp", "String", "The change in the protein", "hgvs_p"),
    Field(
        "Protein_position",
        "String",
        "The residues that change, at their most C-terminal place; with `Exons`, those lost or at stake",
        "position",
    ),
    Field(
        "Amino_acids",
        "String",
        "Old/new residues; `*` is a stop, `X` a new frame, `-` nothing",
        "amino_acids",
    ),
    *map(_subfield, _UNTRAINED),
    Field("NMD", "String", "trigger or escape", "nmd"),
    Field(
        "NMD_distance",
        "Integer",
        "Bases from the new stop to the last junction; negative past it",
        "nmd_distance",
    ),
    Field("Status", "String", "Why there is a score, or none", "status"),
    Field("Flags", "String", "Cautions", "flags"),
    *map(_subfield, _TRAINED),
    Field("Lost", "Float", "As ESM_LOST", "lost"),
    Field("PVS1", "String", "As ESM_PVS1, taking this transcript to be the relevant one", "pvs1"),
    Field("PVS1_steps", "String", "The branches of the PVS1 tree that were taken", "pvs1_steps"),
    Field(
        "Product",
        "String",
        "The inferred protein of a splice site, lost start, deletion or duplication",
        "product",
    ),
    Field(
        "Exons",
        "String",
        "The exons that are lost, repeated or beside the splice site, and how many there are",
        "exons",
    ),
    Field("Role", "String", f"{' or '.join(Role)}, if the transcript reports for its gene", "role"),
)

JOINT_KEY = "ESM_JOINT"
JOINT_SUBFIELDS = (
    Field("Partners", "String", "The other alleles on the haplotype, as POS:REF>ALT", "partners"),
)
"""These follow the subfields of an entry."""

OWN_KEYS = frozenset([*(field.key for field in ALLELE_FIELDS), ENTRY_KEY, JOINT_KEY])


def available(fields: Sequence[Field], scores: Collection[Score]) -> list[Field]:
    """Pick the fields of a model that has these scores."""
    return [field for field in fields if isinstance(field.source, str) or field.source in scores]


def declarations(scores: Collection[Score]) -> list[str]:
    """The `##INFO` lines for a model that has these scores."""

    def line(key: str, number: str, type: str, description: str) -> str:
        return f'##INFO=<ID={key},Number={number},Type={type},Description="{description}">'

    def with_format(description: str, subfields: Sequence[Field]) -> str:
        # vembrane reads the quoted list, and bcftools +split-vep the one after the only colon.
        names = "|".join(field.key for field in subfields)
        return f"{description} '{names}' Format: {names}"

    subfields = available(ENTRY_SUBFIELDS, scores)
    entries = with_format("ESM scores for each allele and coding transcript", subfields)
    joint = with_format(
        "Joint change of SNVs in one codon, or of indels that restore the frame, in cis",
        [*subfields, *JOINT_SUBFIELDS],
    )
    return [
        *(line(field.key, "A", field.type, field.description) for field in available(ALLELE_FIELDS, scores)),
        line(ENTRY_KEY, ".", "String", entries),
        line(JOINT_KEY, ".", "String", joint),
    ]
