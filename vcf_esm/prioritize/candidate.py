"""A candidate: one allele in one gene, with all that is known of it whoever carries it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import NamedTuple

from vcf_esm.effects.sequences import difference
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.family.ploidy import Chromosome
from vcf_esm.family.quality import is_sound
from vcf_esm.family.recurrence import Recurrence
from vcf_esm.knowledge.external import HIGH, ExternalAnnotations
from vcf_esm.knowledge.genes import GeneGate, KnownMissense
from vcf_esm.knowledge.hpo import Disease
from vcf_esm.pipeline.name_table import NamedRow
from vcf_esm.results.types import AlleleStatus, IsoformResult, Spread
from vcf_esm.vcf.genotypes import Call
from vcf_esm.vcf.structural import StructuralAllele, StructuralType

SPLICE_AI_CUTOFF = 0.5
SCORED_KINDS = (ChangeKind.MISSENSE, ChangeKind.IN_FRAME)
"""The changes that a report runs the model for."""
WHOLE_GENE = ("transcript_ablation", "transcript_amplification")


@dataclass(frozen=True, slots=True, eq=False)
class Site:
    """One ALT of one record, with its calls and what other sources say of it."""

    contig: str
    position: int
    ref: str
    alt: str
    id: str = ""
    filter: str = ""
    calls: Mapping[str, Call] = field(default_factory=dict)
    """By sample, read against each person's sex and copy number. A family with no carrier may be left out."""
    external: ExternalAnnotations = field(default_factory=ExternalAnnotations)
    chromosome: Chromosome = Chromosome.AUTOSOME
    structural: StructuralAllele | None = None
    """What a symbolic ALT or a breakend is in the samples that carry it here."""
    recurrence: Mapping[str, Recurrence] = field(default_factory=dict)
    """For each carrier in whose VCF many unrelated samples have it too."""
    has_standard_numbering: bool = True
    """False on hg19's chrM, which is another sequence than the one that mitochondrial names count on."""

    @property
    def name(self) -> str:
        return f"{self.contig}-{self.position}-{self.ref}-{self.alt}"

    @property
    def fails_filter(self) -> bool:
        return self.filter not in ("", "PASS")

    @property
    def is_mitochondrial(self) -> bool:
        return self.chromosome is Chromosome.MT

    @property
    def deleted(self) -> range:
        """The positions that it removes, from 1."""
        if self.structural:
            if self.structural.type is StructuralType.DELETION:
                return range(self.structural.start + 1, self.structural.end + 1)
            return range(0)
        if len(self.ref) <= len(self.alt):
            return range(0)
        skipped, removed, _ = difference(self.ref, self.alt)
        return range(self.position + skipped, self.position + skipped + len(removed))


class Group(StrEnum):
    """The kinds of row, as the table's `list` column names them. Each has scores on a scale of its own."""

    MISSENSE = auto()
    INDEL = auto()
    STOP = auto()
    OTHER_ISOFORM = auto()
    UNSCORED = auto()


class Alert(StrEnum):
    """A reason to list an allele whether or not it changes a protein."""

    CLINVAR = auto()
    HIGH_IMPACT = auto()
    SPLICE_AI = auto()
    SPLICE_REGION = auto()
    """It lies at +3 to +6 or at -3 of an intron."""
    NON_CODING_GENE = auto()
    MITOCHONDRIAL = auto()
    PANEL_REGION = auto()


class Criterion(StrEnum):
    """The ACMG/AMP criteria that can be suggested."""

    PVS1 = "PVS1"
    PS1 = "PS1"
    PM5 = "PM5"
    PP3 = "PP3"
    BP4 = "BP4"
    NEITHER = "neither"
    """A missense change's score earns neither PP3 nor BP4."""


class Evidence(NamedTuple):
    """A criterion that a change suggests."""

    criterion: Criterion
    points: int
    """On ACMG's scale: 1 is supporting, 8 very strong, and below 0 benign. PVS1 that does not apply has 0."""
    variants: tuple[KnownMissense, ...] = ()
    """For PS1 and PM5, the pathogenic variants behind it."""


class CautionKind(StrEnum):
    """What a reader must know before trusting a row. An entry's own flags are cautions too."""

    SPLICE_SITE = auto()
    SPLICE_AI = auto()
    NEAR_SPLICE_SITE = auto()
    ISOFORM_SENSITIVE = auto()
    OTHER_ISOFORM = auto()
    WORSE_IN_ANOTHER_ISOFORM = auto()
    ISOFORM_UNSCORED = auto()
    ISOFORMS_UNKNOWN = auto()
    OVERLAPPING_GENE = auto()
    NO_NEW_STOP = auto()
    DOUBTFUL_FREQUENCY = auto()
    POPULATION_HOMOZYGOTES = auto()
    CLINVAR_OF_THE_SITE = auto()
    FEW_TRUNCATING = auto()
    REMARK_ON_THE_NAME = auto()

    # These depend on who carries it.
    JOINT_CHANGE = auto()
    JOINT_PHASE_UNKNOWN = auto()
    PART_OF_JOINT_CHANGE = auto()
    REPLACED_BY_JOINT_CHANGE = auto()
    PARTNER_MISSING = auto()
    RECURRENT = auto()
    SAME_EVENT = auto()
    SIMILAR_EVENT = auto()
    CARRIER = auto()
    AGAINST_PANEL = auto()


class Caution(NamedTuple):
    kind: CautionKind | Flag
    details: tuple[str, ...] = ()
    """The names that its sentence needs, such as those of transcripts or of other alleles."""


@dataclass(frozen=True, slots=True, eq=False)
class Candidate:
    """One allele in one gene."""

    site: Site
    change: IsoformResult
    """What its row shows: the reporting transcript if that changes, else the isoform that changes most."""
    status: str = ""
    """An `AlleleStatus`; empty outside coding sequence."""
    isoforms: tuple[IsoformResult, ...] = ()
    """Empty outside coding sequence, and if the record's entries could not be matched to the ALT."""
    spread: Spread = field(default_factory=Spread)
    reports: bool = False
    """Whether `change` is on the gene's reporting transcript."""
    misses_reporting: bool = False
    """Whether it is known to lie outside the reporting transcript's coding sequence."""
    on_reporting: IsoformResult | None = None
    """Where `change` is on another isoform: its name in the reporting transcript's intron or UTR."""
    overlapping_gene: str = ""
    """The other gene, if that is the one that the record's own fields describe."""
    alerts: tuple[Alert, ...] = ()
    joints: tuple["Candidate", ...] = ()
    """The MNVs and restored frames that it makes together with other alleles on one haplotype."""
    parts: tuple[Site, ...] = ()
    """Of such a joint change: its alleles. It is empty if the VCF lacks the record of one."""
    neighbours: tuple[Site, ...] = ()
    """The other alleles with which it may make a joint change, if they are in cis."""
    evidence: tuple[Evidence, ...] = ()
    gate: GeneGate | None = None
    """Beside PVS1: how many of the gene's pathogenic variants truncate. None without an imported ClinVar."""
    cautions: tuple[Caution, ...] = ()
    diseases: tuple[Disease, ...] = ()
    """The gene's, by HPO."""
    protein_length: int = 0
    """Of the transcript that is shown; 0 if it is not known."""
    list_row: NamedRow | None = None
    """The row of a table of names that it came from."""

    @property
    def gene(self) -> str:
        return self.change.gene

    @property
    def title(self) -> str:
        """A short name within its gene."""
        if self.on_reporting:
            return self.on_reporting.dna
        return self.change.protein or self.change.dna or self.site.name

    @property
    def is_joint(self) -> bool:
        return bool(self.change.partners)

    @property
    def takes_whole_gene(self) -> bool:
        """Whether it deletes or copies all of the gene."""
        return self.change.consequence in WHOLE_GENE

    @property
    def is_in_rna_gene(self) -> bool:
        """Whether another tool places it in an exon of its gene, which makes no protein."""
        return not self.status and self.gene in self.site.external.non_coding_exon_of

    @property
    def lacks_score(self) -> bool:
        """Whether it is a missense change or an in-frame indel that the model has yet to score."""
        return self.change.kind in SCORED_KINDS and self.change.status == Status.NOT_CACHED

    @property
    def evidence_points(self) -> int:
        """The sum of the suggested criteria, on ACMG's scale."""
        return sum(evidence.points for evidence in self.evidence)

    @property
    def group(self) -> Group:
        change = self.change
        is_inferred = change.pvs1 or change.status == Status.INFERRED
        if change.score is None and (not is_inferred or self.status == AlleleStatus.NOT_REQUESTED):
            return Group.UNSCORED
        if self.status == AlleleStatus.OTHER_ISOFORM and not self.reports:
            return Group.OTHER_ISOFORM
        if "LLR" in change.scores:
            return Group.MISSENSE
        if "PLLR" in change.scores:
            return Group.INDEL
        return Group.STOP

    @property
    def may_matter(self) -> bool:
        """Whether it changes a protein, may alter splicing, or has an alert."""
        if self.alerts or (self.status and self.change.kind is not ChangeKind.NONE):
            return True
        return any(each.is_near_junction or Flag.AMBIGUOUS_PLACEMENT in each.flags for each in self.isoforms)


def is_weak(site: Site, call: Call | None) -> bool:
    """Whether a record failed a filter, or a sample's call is in doubt."""
    return site.fails_filter or (call is not None and not is_sound(call, site.is_mitochondrial))


def external_alerts(external: ExternalAnnotations) -> list[Alert]:
    """List the alerts that ClinVar and other tools raise."""
    alerts = []
    if external.is_called_pathogenic:
        alerts.append(Alert.CLINVAR)
    if external.impact == HIGH or external.splice_site:
        alerts.append(Alert.HIGH_IMPACT)
    if (external.splice_ai or 0) >= SPLICE_AI_CUTOFF:
        alerts.append(Alert.SPLICE_AI)
    return alerts
