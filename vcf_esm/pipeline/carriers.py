"""The samples that carry an allele, on which haplotypes, and whether their calls can be trusted."""

from functools import cached_property

from vcf_esm.family.quality import is_sound
from vcf_esm.vcf.genotypes import Genotype, calls_of, genotypes_of
from vcf_esm.vcf.record import Record


class CarriedAllele:
    """Samples are given by their place in the record, from 0. Their columns are read only when needed."""

    def __init__(self, record: Record, number: int, is_mitochondrial: bool) -> None:
        self.record = record
        self.number = number
        self._is_mitochondrial = is_mitochondrial

    @property
    def name(self) -> str:
        """As `ESM_JOINT` lists a partner."""
        return f"{self.record.position}:{self.record.ref}>{self.record.alts[self.number - 1]}"

    @cached_property
    def carriers(self) -> dict[int, Genotype]:
        genotypes = enumerate(genotypes_of(self.record))
        return {sample: genotype for sample, genotype in genotypes if self.number in genotype.alleles}

    @cached_property
    def sound_carriers(self) -> set[int]:
        """Those in whom the allele may change what a neighbouring allele means."""
        if self.record.failed_filters:
            return set()
        calls = calls_of(self.record, self.number, {str(sample): sample for sample in self.carriers})
        return {
            sample
            for sample, call in zip(self.carriers, calls, strict=True)
            if is_sound(call, self._is_mitochondrial)
        }

    def haplotypes(self, sample: int) -> set[int]:
        return self.carriers[sample].haplotypes(self.number)

    def phase_set(self, sample: int) -> str | None:
        return self.carriers[sample].phase_set

    def is_on_all_haplotypes(self, sample: int) -> bool:
        return self.carriers[sample].is_on_all_haplotypes(self.number)
