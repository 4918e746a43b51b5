"""What a run of `report` finds. The page, the table, the JSON and the terminal all read these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from vcf_esm.base.folders import CacheFolders
from vcf_esm.family.pedigree import Family
from vcf_esm.family.results import Flag, Inheritance, Parent, SampleCheck, Segregation
from vcf_esm.knowledge.hpo import Disease, Term
from vcf_esm.knowledge.phenotype import TermMatch
from vcf_esm.knowledge.stores import Knowledge, Source
from vcf_esm.pipeline.name_table import NamedRow
from vcf_esm.prioritize.candidate import Candidate, Caution, Group
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.modes import Mode
from vcf_esm.results.provenance import Run
from vcf_esm.vcf.genotypes import Call


class Part(StrEnum):
    """The parts that a variant's score is the sum of."""

    EFFECT = auto()
    CLINVAR = auto()
    KNOWN_RESIDUE = auto()
    FREQUENCY = auto()
    HOMOZYGOTES = auto()
    CALL_QUALITY = auto()
    RECURRENCE = auto()
    GENOTYPE = auto()
    DE_NOVO = auto()
    SEGREGATION = auto()
    GENE = auto()
    GENE_SIZE = auto()
    PHENOTYPE = auto()


@dataclass(frozen=True, slots=True, eq=False)
class RankedVariant:
    """A candidate in one proband's shortlist, under the hypothesis that scores best."""

    candidate: Candidate
    """The allele and its gene: `site` has the position and calls, and `change` the names and scores."""
    score: float
    """The sum of `parts`. It orders the shortlist, and is no ACMG classification."""
    parts: Mapping[Part, float]
    """Those that are not 0."""
    calls: Mapping[str, Call] = field(default_factory=dict)
    """The family's, by sample, the proband's first. Records of one CNV have their calls in common."""
    segregation: Segregation | None = None
    """How the best hypothesis runs in the family. None where inheritance is not read."""
    paired_with: Candidate | None = None
    """The other allele, if the best hypothesis is a pair."""
    other_modes: tuple[Segregation, ...] = ()
    """The best hypothesis under each other mode, with the reasons why it may not fit."""
    inheritance: tuple[Inheritance, ...] = ()
    """The labels that are firm."""
    possible: tuple[Inheritance, ...] = ()
    """The labels that the calls leave open."""
    origin: Parent | None = None
    """The parent whose copy it is, where the calls show that."""
    partners: tuple[Candidate, ...] = ()
    """The first few alleles that are in trans with it or, if there is none, that may be."""
    flags: tuple[Flag, ...] = ()
    """What the family's calls show or leave in doubt."""
    cautions: tuple[Caution, ...] = ()
    """Those that hold for this proband, beside the candidate's own."""
    is_carrier: bool = False
    """Whether it is one allele alone, in a gene whose diseases need two."""
    disease: Disease | None = None
    """The gene's disease that fits the genotype and the phenotype best."""
    matches: tuple[TermMatch, ...] = ()
    """How each of the patient's terms matches that disease."""


@dataclass(frozen=True, slots=True, eq=False)
class RankedGene:
    """A gene's place in a shortlist. In a table of names, each row has a place of its own."""

    rank: int
    """From 1. The genes under one CNV share a rank, and follow each other."""
    gene: str
    """The symbol; empty for an allele in no named gene."""
    variants: tuple[RankedVariant, ...]
    """The best first."""
    panel_modes: frozenset[Mode] = frozenset()
    """The modes of inheritance that the panel gives it."""

    @property
    def score(self) -> float:
        """That of its best variant."""
        return self.variants[0].score

    @property
    def disease(self) -> Disease | None:
        """That of its best variant."""
        return self.variants[0].disease


@dataclass(frozen=True, slots=True, eq=False)
class Shortlist:
    """One proband's candidate genes, the best first."""

    proband: str
    """The sample's name; empty for a table of names, or a VCF with no samples."""
    genes: tuple[RankedGene, ...]
    """Every gene in which the proband has a candidate."""
    family: Family | None = None
    """None where inheritance is not read: there are no samples, or the sample is unaffected."""
    terms: tuple[Term, ...] = ()
    """The patient's HPO terms."""
    checks: tuple[SampleCheck, ...] = ()
    """Parentage, duplicates and sex, from the family's own genotypes."""

    @property
    def variants(self) -> tuple[RankedVariant, ...]:
        """Those of all genes, in the order of the shortlist."""
        return tuple(variant for gene in self.genes for variant in gene.variants)


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """A candidate as the table lists it, for all the samples that are shown."""

    candidate: Candidate
    group: Group
    rank: int
    """Within its group, from 1."""
    carriers: tuple[Call, ...]
    cautions: tuple[Caution, ...]
    """Those that depend on the carriers, beside the candidate's own."""
    is_superseded: bool
    """Whether every copy of it is part of a joint change. Then it is no hit, and earns no evidence."""


class Omission(StrEnum):
    """Why an allele has no row."""

    NON_CODING_RECORD = auto()
    """This one counts records. The others count alleles."""
    NON_CODING_ALT = auto()
    NO_PROTEIN_CHANGE = auto()
    COMMON = auto()
    COMMON_NON_CODING = auto()
    NOT_CARRIED = auto()
    NOT_CALLED = auto()
    OUTSIDE_PANEL = auto()
    NOT_ANNOTATED = auto()
    REPEATED = auto()
    LOSS_OF_HETEROZYGOSITY = auto()


class InputFile(NamedTuple):
    role: str
    """`variants`, `pedigree`, `phenotype`, `panel` or `transcripts`."""
    name: str
    sha256: str
    """Empty for a pipe."""


@dataclass(frozen=True)
class Provenance:
    """The audit trail."""

    date: str
    """ISO 8601, with the time zone."""
    command: str
    """Empty for a call from Python."""
    version: str
    inputs: tuple[InputFile, ...]
    annotation: Mapping[str, str]
    """The model, the reference and the rules, as a VCF's `##vcf_esm_` lines give them."""
    assembly: str | None
    sources: tuple[Source, ...]
    """The imported frequencies and ClinVar."""
    hpo_version: str
    fields_used: Mapping[str, list[str]]
    """Other tools' fields and the stores that were read, by what they give."""


@dataclass(frozen=True)
class Report:
    shortlists: tuple[Shortlist, ...]
    rows: tuple[Row, ...]
    """Group by group, each in its own order."""
    samples: tuple[str, ...]
    """Those whose variants are listed."""
    provenance: Provenance
    records: int
    """How many were read, or how many rows the table of names has."""
    omissions: Mapping[Omission, int]
    notes: tuple[str, ...]
    """Warnings, as whole sentences. Failed sample checks are in the shortlists."""
    max_frequency: float
    has_frequencies: bool
    is_status_assumed: bool = False
    """Whether no PED file said who is affected."""
    predictors: tuple[str, ...] = ()
    """The other predictors that the inputs declare."""
    columns: tuple[str, ...] = ()
    """The fields of `--column`, in the order of each site's `external.columns`."""
    list_columns: tuple[str, ...] = ()
    """For a table of names: its headings, in the order of each candidate's `list_row.cells`."""
    unanswered: tuple[NamedRow, ...] = ()
    """For a table of names: the rows that give no allele, each with its `problem`."""


@dataclass(frozen=True)
class ScoredWith:
    """The reference and the cache behind a report's scores, from which its drawings are made."""

    run: Run
    indexes: list[TranscriptIndex]
    """Those that go by the name of the run's reference."""
    no_index: str
    """Why there is none."""
    folders: CacheFolders
    knowledge: Knowledge
