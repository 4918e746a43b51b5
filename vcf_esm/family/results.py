"""What goes into the model of a family, and what comes out of it."""

from collections.abc import Mapping
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple

from vcf_esm.family.ploidy import Chromosome
from vcf_esm.family.quality import CallFlag
from vcf_esm.reference.modes import Mode
from vcf_esm.vcf.genotypes import Call


class Hit(NamedTuple):
    """One change that the proband carries in one gene, of whatever kind."""

    chromosome: Chromosome
    position: int
    ref: str
    alt: str
    calls: Mapping[str, Call]
    """Every member's call by sample, as `ploidy.family_calls` gives them."""
    frequency: float | None = None
    deleted: range = range(0)
    """The positions that it removes, from 1."""
    may_pair: bool = True
    """Whether it can be half of a compound heterozygote."""


class Inheritance(StrEnum):
    """The labels of the table's `inheritance` column."""

    DE_NOVO = auto()
    RECESSIVE = auto()
    COMPOUND_HET = auto()
    X_LINKED = auto()
    DOMINANT = auto()
    MITOCHONDRIAL = auto()


class ProbandGenotype(StrEnum):
    HETEROZYGOUS = auto()
    HEMIZYGOUS = auto()
    PAIR = auto()
    HOMOZYGOUS = auto()
    HETEROPLASMIC = auto()
    HOMOPLASMIC = auto()


class Verdict(IntEnum):
    """How far the family's calls bear a label out. A higher one is surer."""

    DOES_NOT_FIT = 0
    POSSIBLE = 1
    FIRM = 2


class Parent(StrEnum):
    FATHER = auto()
    MOTHER = auto()


class FamilyFlag(StrEnum):
    """Something that the family's calls show, or leave in doubt."""

    # About one relative.
    NO_READS = auto()
    """A `0/0` has no reads or quality behind it, though the proband's call has."""
    FAILED_CHECK = auto()
    """The sample failed a check of parentage, duplicates or sex."""
    MOSAIC_PARENT = auto()
    NOT_SEQUENCED = auto()
    """A parent who may have passed it on was not sequenced."""
    NOT_IN_AFFECTED = auto()
    HET_IN_AFFECTED = auto()
    HALF_OF_PAIR_IN_AFFECTED = auto()
    ALSO_IN_UNAFFECTED = auto()
    HOMOZYGOUS_IN_UNAFFECTED = auto()
    """An unaffected relative is homozygous for one allele of a pair."""
    HOMOPLASMIC_IN_MOTHER = auto()
    SHARED_DE_NOVO = auto()
    """Neither parent has it, yet this relative does, which suggests a mosaic parent."""

    # About the proband.
    MENDELIAN_ERROR = auto()
    READS_IN_BOTH_PARENTS = auto()
    """Both parents are called without it, yet both have reads of it, as with an artefact."""
    OPPOSITE_DELETION = auto()
    HET_ON_MALE_X = auto()
    SEX_UNKNOWN = auto()
    COPIES_UNKNOWN = auto()
    """The call does not say how many copies carry it."""
    CARRIER = auto()
    """One copy is not enough under this mode."""
    SILENT_COPY = auto()
    """It lies on the copy that imprinting silences."""
    ORIGIN_UNKNOWN = auto()
    PHASE_UNKNOWN = auto()
    IN_CIS = auto()
    READS_IN_CIS = auto()
    """The parents put a pair in trans, but the proband's reads put it in cis."""


class Flag(NamedTuple):
    kind: FamilyFlag | CallFlag
    """A `CallFlag` is about a relative's call. Ask `quality.call_flags` about the proband's own."""
    person: str
    """The name of the person whom it is about."""


class Segregation(NamedTuple):
    """How one hit or pair runs in the family, under one mode of inheritance."""

    mode: Mode
    genotype: ProbandGenotype
    fit: float
    """The chance of everyone's status, affected or not, if this is the cause. Compare within a family."""
    reduced_penetrance_fit: float
    """The fit if half of the carriers stay well. It differs from `fit` only under the dominant mode."""
    de_novo: float
    """The chance that a hit arose in the proband or a parent's germ line, if this is the cause."""
    trans: float | None
    """For a pair, the chance that its hits lie on different copies."""
    label: Inheritance
    verdict: Verdict
    flags: tuple[Flag, ...]
    """Why it does not fit or is not firm. A firm one may have cautions too."""


class Hypothesis(NamedTuple):
    """That one hit or one pair causes the proband's disease, under one mode of inheritance."""

    hits: tuple[int, ...]
    """Places among the gene's hits, from 0."""
    segregation: Segregation


class HitSegregation(NamedTuple):
    """What the family says of one hit, whichever hypothesis is chosen."""

    de_novo: float
    paternal: float
    """The chance that the proband has it from the father. A homozygote has it from both parents."""
    maternal: float
    origin: Parent | None
    """Whose copy it is, where the calls show that."""
    firm: tuple[Inheritance, ...]
    possible: tuple[Inheritance, ...]
    partners: tuple[int, ...]
    """The first few hits that are in trans with it or, if there is none, that may be."""
    flags: tuple[Flag, ...]

    @property
    def is_likely_artefact(self) -> bool:
        """Whether the family's calls cast doubt on the proband's own, so that it should count as weak."""
        kinds = (FamilyFlag.READS_IN_BOTH_PARENTS, FamilyFlag.HET_ON_MALE_X)
        return any(flag.kind in kinds for flag in self.flags)


class GeneSegregation(NamedTuple):
    hits: tuple[HitSegregation, ...]
    """In the order of the gene's hits."""
    hypotheses: tuple[Hypothesis, ...]


class CheckKind(StrEnum):
    PARENTAGE = auto()
    DUPLICATE = auto()
    SEX = auto()


class Outcome(StrEnum):
    PASSED = auto()
    FAILED = auto()
    NOT_CHECKED = auto()
    """There are too few sites, or they leave it open."""


class Measure(StrEnum):
    OPPOSITE_HOMOZYGOTES = auto()
    """Sites where one is `0/0` and the other `1/1`, over the pair's heterozygous calls."""
    MISSING_HOMOZYGOTES = auto()
    """The share of one's homozygous calls that the other lacks, for VCFs that have no `0/0`."""
    SHARED_VARIANTS = auto()
    """The share of one's variants that the other has, for VCFs of rare variants."""
    SAME_GENOTYPES = auto()
    HETEROZYGOUS_X = auto()


class SampleCheck(NamedTuple):
    """One check of the samples against the pedigree."""

    kind: CheckKind
    samples: tuple[str, ...]
    """A child and a parent, two samples that may be one person, or the one whose sex is checked."""
    outcome: Outcome
    measure: float | None
    sites: int
    method: Measure = Measure.OPPOSITE_HOMOZYGOTES
    """What `measure` is."""
