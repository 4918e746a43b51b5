"""Reads one ALT of a record as sites: its calls in the families, and what other sources say of it."""

from functools import lru_cache

from vcf_esm.family.pedigree import Family
from vcf_esm.family.ploidy import Chromosome, chromosome_at, family_calls, normal_copies
from vcf_esm.family.recurrence import Cohort, Recurrence
from vcf_esm.knowledge.external import ExternalAnnotations
from vcf_esm.prioritize.candidate import Site
from vcf_esm.prioritize.samples import Samples
from vcf_esm.reference.contigs import MITOCHONDRION_LENGTH, canonical_name
from vcf_esm.vcf.genotypes import NOT_CARRIED, Call, calls_of, choose_samples
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.record import Record
from vcf_esm.vcf.structural import StructuralAllele, StructuralType, allele_in_sample, structural_alleles

# With more samples than this, the calls of families with no carrier are not read.
_SMALL_COHORT = 16
_HOMOZYGOUS_REFERENCE = (b"0/0", b"0|0")
_canonical_name = lru_cache(4096)(canonical_name)


class SiteReader:
    """Reads the sites of one VCF."""

    def __init__(self, header: Header, source: str, samples: Samples, assembly: str | None) -> None:
        self._samples, self._assembly = samples, assembly
        columns = choose_samples(header.samples, (), source)
        self.places = {name: place for name, place in columns.items() if name in samples.relatives}
        """The column, from 0, of each sample whose calls are read."""
        self._cohort = Cohort(header.samples, samples.pedigree)
        self._lengths = header.contig_lengths()

    def read(self, record: Record, alt_number: int, external: ExternalAnnotations) -> list[Site]:
        """Give one site for each thing that the ALT is: a `<CNV>` can be a loss here and a gain there."""
        alt = record.alts[alt_number - 1]
        stated = None if alt.isalpha() else structural_alleles(record).get(alt_number)
        # A CNV that crosses the edge of a pseudo-autosomal region goes with its larger part.
        middle = (stated.start + stated.end + 1) // 2 if stated else record.position
        chromosome = chromosome_at(_canonical_name(record.contig), middle, self._assembly)
        places = self.places if stated else self._places_of_families_with_carriers(record)
        calls = {call.sample: call for call in calls_of(record, alt_number, places)}

        readings: dict[StructuralAllele | None, dict[str, Call]] = {}
        if stated and calls:
            readings.update(self._structural_readings(record, alt_number, calls, chromosome).items())
        if not readings:
            readings[stated] = self._against_ploidy(calls, chromosome, alt, stated)
        return [
            Site(
                contig=record.contig,
                position=record.position,
                ref=record.ref,
                alt=alt,
                id=_cell(record.id),
                filter=";".join(record.failed_filters) or _cell(bytes(record).split(b"\t", 7)[6].decode()),
                calls=own_calls,
                external=external,
                chromosome=chromosome,
                structural=structural,
                recurrence=self._recurrence(record, alt_number, own_calls),
                has_standard_numbering=self._lengths.get(record.contig) in (None, MITOCHONDRION_LENGTH),
            )
            for structural, own_calls in readings.items()
        ]

    def calls(self, record: Record, alt_number: int, chromosome: Chromosome) -> list[Call]:
        """Read everyone's calls of an ALT that is not structural."""
        calls = {call.sample: call for call in calls_of(record, alt_number, self.places)}
        return list(self._against_ploidy(calls, chromosome, record.alts[alt_number - 1], None).values())

    def _places_of_families_with_carriers(self, record: Record) -> dict[str, int]:
        if len(self.places) <= _SMALL_COHORT:
            return self.places
        cells = bytes(record).split(b"\t")[9:]
        wanted: set[str] = set()
        for name, place in self.places.items():
            if not cells[place].startswith(_HOMOZYGOUS_REFERENCE):
                wanted.update(self._samples.relatives[name])
        return {name: place for name, place in self.places.items() if name in wanted}

    def _structural_readings(
        self, record: Record, alt_number: int, calls: dict[str, Call], chromosome: Chromosome
    ) -> dict[StructuralAllele, dict[str, Call]]:
        """Give each allele that some sample carries, with everyone's calls of that allele."""
        own_alleles = {}
        for name in calls:
            copies = normal_copies(chromosome, self._alone(name).proband.sex)
            own_alleles[name] = allele_in_sample(record, alt_number, self.places[name], copies)
        readings = {}
        for allele in dict.fromkeys(filter(None, own_alleles.values())):
            read = self._against_ploidy(calls, chromosome, record.alts[alt_number - 1], allele)
            if not any(call.may_carry and own_alleles[name] == allele for name, call in read.items()):
                continue
            for name, own in own_alleles.items():
                # A carrier of unknown copy number may have what a relative has.
                is_open = (
                    own and own.type is StructuralType.COPY_NUMBER and name not in self._samples.probands
                )
                if read[name].may_carry and own != allele and not is_open:
                    read[name] = read[name]._replace(zygosity=NOT_CARRIED, alt_reads=None, fraction=None)
            readings[allele] = read
        return readings

    def _against_ploidy(
        self, calls: dict[str, Call], chromosome: Chromosome, alt: str, structural: StructuralAllele | None
    ) -> dict[str, Call]:
        if chromosome is Chromosome.AUTOSOME and structural is None:
            return calls
        kind = structural.type if structural else None
        return {name: family_calls(self._alone(name), calls, chromosome, alt, kind)[name] for name in calls}

    def _alone(self, name: str) -> Family:
        people = self._samples.pedigree.people
        return Family(people[name]) if name in people else self._samples.families[name]

    def _recurrence(self, record: Record, alt_number: int, calls: dict[str, Call]) -> dict[str, Recurrence]:
        found = {}
        for name, call in calls.items():
            if call.may_carry:
                recurrence = self._cohort.recurrence(record, alt_number, name)
                if recurrence.is_recurrent:
                    found[name] = recurrence
        return found


def _cell(text: str) -> str:
    text = text.strip()
    return "" if text == "." else text
