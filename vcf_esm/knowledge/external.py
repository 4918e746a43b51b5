"""What is known of an allele beside our own scores, from a VCF's fields and from the cache's stores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vcf_esm.base.text import printable
from vcf_esm.errors import UsageError
from vcf_esm.knowledge.clinvar import ClinVar
from vcf_esm.knowledge.clinvar_fields import ClinVarFields, companion_of
from vcf_esm.knowledge.consequence_fields import HIGH as HIGH
from vcf_esm.knowledge.consequence_fields import SPLICE_SITE, ConsequenceFields
from vcf_esm.knowledge.frequencies import Doubt, Rarity, combine
from vcf_esm.knowledge.frequency_fields import FrequencyFields
from vcf_esm.knowledge.predictors import SPLICE_AI, PredictorFields, PredictorScore
from vcf_esm.knowledge.scan import UnfilledFields, rows_matching, telling_patterns
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.reference.contigs import MITOCHONDRION, MITOCHONDRION_LENGTH, canonical_name
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.info import AltInfo, InfoFields, unescaped
from vcf_esm.vcf.record import Record

_HIGHEST_WITH_NO_STAR = 0.05


class ExternalAnnotations(NamedTuple):
    frequency: float | None = None
    """The one to show: the highest of any source."""
    frequency_source: str = ""
    """Its field, or the name of its store."""
    trusted_frequency: float | None = None
    """The one to filter and rank by: the highest that is in no doubt."""
    frequency_doubt: Doubt = Doubt.NONE
    """Why the two differ, or why a missing frequency may not mean that the allele was never seen."""
    homozygotes: int | None = None
    """In the population. None if no source counts them."""
    clinvar: ClinVar | None = None
    genes: tuple[str, ...] = ()
    """The symbols and IDs that other tools give it, the most affected gene's first."""
    consequence: str = ""
    """The terms of the gravest entry, joined by `&`."""
    impact: str = ""
    """Of that entry: `HIGH`, `MODERATE`, `LOW` or `MODIFIER`."""
    consequence_field: str = ""
    non_coding_exon_of: tuple[str, ...] = ()
    """The symbols of the genes that have it in an exon of a non-coding transcript, by another tool."""
    predictors: tuple[PredictorScore, ...] = ()
    """Those of REVEL, AlphaMissense, CADD and SpliceAI that score it, in that order."""
    columns: tuple[str, ...] = ()
    """The text of each field that was asked for, in the order of `ExternalReader.columns`."""

    @property
    def gene(self) -> str:
        return self.genes[0] if self.genes else ""

    @property
    def splice_ai(self) -> float | None:
        """The highest of SpliceAI's delta scores."""
        return next((each.score for each in self.predictors if each.name == SPLICE_AI), None)

    @property
    def splice_site(self) -> str:
        """VEP's or SnpEff's term, if it places the allele in a splice donor or acceptor."""
        found = SPLICE_SITE.search(self.consequence)
        return found[0] if found else ""

    @property
    def is_called_pathogenic(self) -> bool:
        """ClinVar has it as pathogenic, likely pathogenic, or in a conflict that is mostly pathogenic."""
        return self.clinvar is not None and self.clinvar.supports_pathogenic

    def is_commoner_than(self, limit: float | None) -> bool:
        """Whether a limit on frequency removes the allele.

        It removes none without a trusted frequency. A pathogenic call keeps an allele, but one with no star
        does so only up to 5%.
        """
        frequency = self.trusted_frequency
        if limit is None or frequency is None or frequency <= limit:
            return False
        if self.clinvar is None or not self.clinvar.supports_pathogenic:
            return True
        return self.clinvar.stars == 0 and frequency > _HIGHEST_WITH_NO_STAR


class ExternalReader:
    """Reads `ExternalAnnotations` for the records under one header.

    `frequency_fields` count beside the usual surveys'. `columns` are any fields to be read as text.
    """

    def __init__(
        self,
        header: Header,
        frequency_fields: Sequence[str] = (),
        knowledge: Knowledge | None = None,
        columns: Sequence[str] = (),
    ) -> None:
        self.info = InfoFields(header)
        self.knowledge = knowledge
        self.columns = list(columns)
        self._column_fields = [self._declared(name) for name in columns]
        self._frequencies = FrequencyFields(header, self.info, frequency_fields)
        self._clinvar = ClinVarFields([field for field in self.info.names if not field.startswith("ESM")])
        self._consequences = ConsequenceFields(self.info)
        self._predictors = PredictorFields(self.info)
        self.frequency_fields = self._frequencies.names
        self.clinvar_fields = self._clinvar.names
        self.review_fields = self._clinvar.review_names
        self.consequence_fields = self._consequences.names
        self.predictors = list(self._predictors.names)
        """The names of the predictors that the header declares."""
        self._telling_patterns = telling_patterns(
            self.clinvar_fields, self._consequences.telling_words, self._predictors.names.get(SPLICE_AI, [])
        )
        watched = [self.frequency_fields, self.clinvar_fields, *self._predictors.names.values()]
        self._unfilled = UnfilledFields(self.info, [*watched, *([field] for field in self._column_fields)])
        self._frequency_stores = knowledge.frequency_stores if knowledge else []
        self._has_stores = bool(knowledge and knowledge.sources)
        # The chrM of hg19 is a longer sequence, on which the stores' positions mean other bases.
        self._other_mitochondria = {
            contig
            for contig, length in header.contig_lengths().items()
            if canonical_name(contig) == MITOCHONDRION and length > MITOCHONDRION_LENGTH + 1
        }
        self._has_read_frequency = False
        self._has_more_than_rarity = bool(
            self.consequence_fields or self._consequences.has_genes or self.predictors or columns
        )

    @property
    def has_frequencies(self) -> bool:
        """Whether the cache or the VCF has any. A field stops counting once the records show it empty."""
        if self._frequency_stores or self._has_read_frequency:
            return True
        return not set(self.frequency_fields) <= set(self._unfilled.fields())

    @property
    def fields_used(self) -> dict[str, list[str]]:
        """The fields and stores that are read, by what they give. Fields that proved empty are left out."""
        used = {
            "frequency": [*self.frequency_fields, *(store.source.name for store in self._frequency_stores)],
            "ClinVar": list(self.clinvar_fields),
            "consequence": [*self.consequence_fields, *self._consequences.impact_names],
            **self._predictors.names,
        }
        empty = self._unfilled.fields()
        used = {subject: [name for name in names if name not in empty] for subject, names in used.items()}
        if used["ClinVar"]:
            used["ClinVar"] += self.review_fields
        if self.knowledge and self.knowledge.clinvar_store:
            used["ClinVar"].insert(0, f"the cache ({self.knowledge.clinvar_store.label})")
        return {subject: names for subject, names in used.items() if names}

    def review_field_of(self, label_field: str) -> str | None:
        return companion_of(label_field, self.review_fields)

    def check_limit(self, max_frequency: float | None, source: str) -> None:
        """Refuse a `--max-frequency` that the user gave, if it cannot work."""
        if max_frequency is None:
            return
        if not 0 <= max_frequency <= 1:
            raise UsageError("--max-frequency is a share from 0 to 1, such as 0.01 for 1%")
        if max_frequency < 1 and not self.has_frequencies:
            raise UsageError(
                f"--max-frequency: {source} declares no known population frequency, such as gnomAD_AF, and "
                "the cache has none. Run `vcf-esm setup`, or name the field with --frequency-field. "
                "A caller's own AF is not one."
            )

    def read_rarity(
        self, record: Record, alt_number: int, label_before_split: str | None = None
    ) -> ExternalAnnotations:
        """Only the frequencies and ClinVar's classification, which is quicker than `read`."""
        rarity, clinvar = self._rarity(AltInfo(self.info, record, alt_number, label_before_split))
        return ExternalAnnotations(*rarity, clinvar)

    def read(
        self, record: Record, alt_number: int, label_before_split: str | None = None
    ) -> ExternalAnnotations:
        """ALTs count from 1. `label_before_split` is our entries' name for one whose record was split."""
        if not self._has_more_than_rarity:
            return self.read_rarity(record, alt_number, label_before_split)
        alt = AltInfo(self.info, record, alt_number, label_before_split)
        rarity, clinvar = self._rarity(alt)
        consequence = self._consequences.read(alt)
        return ExternalAnnotations(
            *rarity,
            clinvar=clinvar,
            genes=tuple(consequence.genes),
            consequence=consequence.terms,
            impact=consequence.impact,
            consequence_field=consequence.field,
            non_coding_exon_of=consequence.non_coding_exon_of,
            predictors=self._predictors.read(alt),
            columns=tuple(_as_text(alt, field) for field in self._column_fields),
        )

    def rows_of_interest(self, block: Block) -> NDArray[np.bool_]:
        """Mark the rows that may be pathogenic, HIGH, 0.2 or more by SpliceAI, or in a non-coding exon.

        A few other rows are marked too. `warnings` speaks of the blocks that have passed through here.
        """
        self._unfilled.see(block)
        marked = rows_matching(block, self._telling_patterns)
        if self.knowledge and self.knowledge.clinvar_store:
            marked |= self.knowledge.clinvar_store.may_be_pathogenic(block)
        return marked

    def warnings(self) -> list[str]:
        """What the user should know of the sources, once every block has been through `rows_of_interest`."""
        found = [*(self.knowledge.warnings() if self.knowledge else []), *self._unfilled.warnings()]
        if not self.has_frequencies:
            found.append(
                "There are no population frequencies, so common variants are neither removed nor ranked "
                "lower. Run `vcf-esm setup` or `vcf-esm cache import-frequencies`, or name the VCF's field "
                "with --frequency-field."
            )
        return found

    def _rarity(self, alt: AltInfo) -> tuple[Rarity, ClinVar | None]:
        frequencies = self._frequencies.read(alt)
        if frequencies:
            self._has_read_frequency = True
        clinvar = None
        record = alt.record
        if self.knowledge and self._has_stores and record.contig not in self._other_mitochondria:
            stored, clinvar = self.knowledge.look_up(record.contig, record.position, record.ref, alt.bases)
            frequencies += stored
        # The store comes first: its date is known, and it has the stars and counts that a copy may lack.
        return combine(frequencies), clinvar or self._clinvar.read(alt)

    def _declared(self, name: str) -> str:
        field = self.info.find(name)
        if field:
            return field
        from difflib import get_close_matches

        message = f"--column: the VCF declares no {name}"
        spellings = {field.rpartition("/")[2].lower(): field for field in self.info.names}
        likely = [spellings[close] for close in get_close_matches(name.rpartition("/")[2].lower(), spellings)]
        if likely:
            message += f"; it has {', '.join(likely)}"
        raise UsageError(message)


def _as_text(alt: AltInfo, field: str) -> str:
    if alt.has_flag(field):
        return "yes"
    return printable(unescaped(alt.value(field).text))
