"""A gene panel, as a filter on candidates and as a source of modes of inheritance."""

from collections.abc import Iterable, Iterator

from vcf_esm.base.text import printable
from vcf_esm.errors import UsageError
from vcf_esm.knowledge.external import HIGH
from vcf_esm.knowledge.hpo import Hpo
from vcf_esm.prioritize.candidate import Alert, Candidate, Site
from vcf_esm.reference import mane
from vcf_esm.reference.index import TranscriptIndex
from vcf_esm.reference.lists import Names, read_gene_list
from vcf_esm.reference.lookup import gene_numbers_by_name
from vcf_esm.reference.mitochondrion import MITOCHONDRIAL_GENES
from vcf_esm.reference.modes import Mode
from vcf_esm.reference.panel_rows import PanelRegion
from vcf_esm.vcf.structural import StructuralType


class Panel:
    """The genes and regions of `--genes`."""

    def __init__(self, genes: Names, index: TranscriptIndex | None, hpo: Hpo, assembly: str | None) -> None:
        self._has_reference = index is not None
        self._known = {mane.name_key(symbol) for symbol in (*MITOCHONDRIAL_GENES, *hpo.non_coding_genes)}
        self._known |= gene_numbers_by_name(index).keys() if index else set(map(mane.name_key, hpo.genes))
        listed = read_gene_list(genes, self._known.__contains__, assembly)
        self._modes = {printable(name): modes for name, modes in listed.genes.items()}
        self._regions, self._notes = listed.regions, listed.notes
        if not self._modes and not self._regions:
            raise UsageError("--genes: the list is empty")

    def has(self, candidate: Candidate) -> bool:
        return Alert.PANEL_REGION in candidate.alerts or not self._modes.keys().isdisjoint(_names(candidate))

    def modes_of(self, candidate: Candidate) -> frozenset[Mode]:
        """The modes that the panel gives a candidate's gene or, failing that, the region that it hits."""
        modes = frozenset(mode for name in _names(candidate) for mode in self._modes.get(name, ()))
        region = self.region_of(candidate.site)
        return region.modes if region and not modes else modes

    def region_of(self, site: Site) -> PanelRegion | None:
        span = site.structural
        if span is None:
            return None
        if span.type is StructuralType.COPY_NUMBER:
            is_loss = None
        elif span.type is StructuralType.DELETION or span.type.is_gain:
            is_loss = span.type is StructuralType.DELETION
        else:
            return None
        hit = (
            each for each in self._regions if each.is_hit(site.contig, span.start, span.end, is_loss=is_loss)
        )
        return next(hit, None)

    def notes(self, candidates: Iterable[Candidate]) -> Iterator[str]:
        """Name the panel's genes that neither the reference nor a candidate has. Refuse a panel of those."""
        yield from self._notes
        known = self._known.union(*map(_names, candidates))
        unknown = [name for name in self._modes if name not in known]
        if not unknown:
            return
        if not self._has_reference:
            fault = "have no variant, or are misspelt"
        elif len(unknown) < len(self._modes) or self._regions:
            fault = "are not coding genes of the reference"
        else:
            raise UsageError(f"--genes: none is a coding gene of the reference: {', '.join(unknown[:50])}")
        yield f"{len(unknown):,} of the panel's {len(self._modes):,} names {fault}: {', '.join(unknown)}"


def _names(candidate: Candidate) -> set[str]:
    """Give the names by which a panel finds a candidate. Where other tools flag it, their genes count too."""
    names, external = [candidate.gene, candidate.change.gene_id], candidate.site.external
    if external.splice_site or (not candidate.status and Alert.CLINVAR in candidate.alerts):
        names += external.genes
    elif external.impact == HIGH:
        names.append(external.gene)
    return {mane.name_key(name) for name in names if name}
