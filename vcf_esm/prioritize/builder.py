"""Makes candidates from an allele's results: one for each gene that it touches."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from math import inf

from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.effects.transcript import Gene, Transcript
from vcf_esm.knowledge.external import HIGH
from vcf_esm.knowledge.hpo import Hpo
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.prioritize.candidate import Alert, Candidate, Site, external_alerts
from vcf_esm.prioritize.cautions import cautions_of
from vcf_esm.prioritize.evidence import evidence_of
from vcf_esm.reference import mane
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.reference.mitochondrion import genes_at
from vcf_esm.results.summarize import GeneChanges, Rules, summarize_gene
from vcf_esm.results.types import AlleleResult, GeneResult, IsoformResult


class CandidateBuilder:
    """Makes the candidates of one run. Without a mapper, only what the results say is known."""

    def __init__(
        self, mapper: Mapper | None, knowledge: Knowledge, rules: Rules, hpo: Hpo | None = None
    ) -> None:
        self.mapper, self.knowledge, self.rules, self.hpo = mapper, knowledge, rules, hpo

    def named(
        self, site: Site, result: AlleleResult | None, gene_id: str = "", transcript_id: str = ""
    ) -> list[Candidate]:
        """Describe a variant that the user named, wherever it lies. The gene that was named comes first."""
        candidates = self.coding(site, result, gene_id, transcript_id) if result else []
        genes = {candidate.change.gene_id for candidate in candidates}
        if not genes or (gene_id and gene_id not in genes):
            for change in self._intronic_changes(site, splice_motif_only=False):
                if change.gene_id not in genes:
                    candidates.append(self._in_intron(site, change))
        candidates.sort(key=lambda candidate: candidate.change.gene_id != gene_id)
        return candidates or [self._outside_genes(site)]

    def coding(
        self, site: Site, result: AlleleResult, gene_id: str = "", transcript_id: str = ""
    ) -> list[Candidate]:
        """Make a candidate for each of a result's genes, but for a minor one that was not named.

        A transcript that was named takes the place of its gene's reporting transcript.
        """
        if not result.genes:
            return [self._without_entries(site, result)]
        candidates = []
        for gene in result.genes:
            if gene.is_minor and gene.gene_id != gene_id:
                continue
            reporting = transcript_id if transcript_id and gene.gene_id == gene_id else gene.transcript
            is_first = gene is result.genes[0]
            candidate = replace(
                self.of_gene(site, gene, reporting),
                status=result.status if is_first else gene.status,
                overlapping_gene="" if is_first or site.structural else result.gene,
                joints=self._joints(site, gene, result),
            )
            candidates.append(candidate)
        return candidates

    def non_coding(self, site: Site, coding_genes: set[str]) -> list[Candidate]:
        """Make the candidates of an allele in genes whose coding sequence it does not touch.

        `coding_genes` are the IDs of those that it does. An allele that touches none gets at least one.
        """
        external = site.external
        is_flagged = not coding_genes and bool(external_alerts(external))
        candidates = [
            self._in_intron(site, change)
            for change in self._intronic_changes(site, splice_motif_only=not is_flagged)
            if change.gene_id not in coding_genes
        ]
        rna_genes = [symbol for symbol in external.non_coding_exon_of if not self._is_coding(symbol)]
        if is_flagged:
            candidates = self._flagged(site, candidates)
        known = self.hpo.non_coding_genes if self.hpo else frozenset()
        for symbol in rna_genes:
            if symbol in known or not (coding_genes or candidates):
                candidates.append(self._in_rna_gene(site, symbol, is_disease_gene=symbol in known))
        if coding_genes or candidates:
            return candidates
        return [self._outside_genes(site)]

    def of_gene(self, site: Site, gene: GeneResult, reporting: str) -> Candidate:
        """Choose the isoform that a gene's row shows."""
        isoforms = tuple(self._with_nmd_call(isoform) for isoform in gene.isoforms)
        on_reporting = next((isoform for isoform in isoforms if isoform.transcript == reporting), None)
        changed = [isoform for isoform in isoforms if isoform.kind is not ChangeKind.NONE]
        if on_reporting and (on_reporting.kind is not ChangeKind.NONE or not changed):
            change = on_reporting
        else:
            change = min(changed or isoforms, key=_severity)
        is_intronic = on_reporting is not None and on_reporting.status == Status.NON_CODING
        alerts = external_alerts(site.external)
        if on_reporting and Flag.SPLICE_MOTIF in on_reporting.flags:
            alerts.append(Alert.SPLICE_REGION)
        return Candidate(
            site=site,
            change=change,
            status=gene.status,
            isoforms=isoforms,
            spread=gene.spread,
            reports=change is on_reporting,
            misses_reporting=on_reporting is None or is_intronic,
            on_reporting=on_reporting if is_intronic and change is not on_reporting else None,
            alerts=tuple(alerts),
        )

    def with_gene_id(self, candidate: Candidate) -> Candidate:
        """Add the ID of a gene that is named by its symbol alone, as most are under a long CNV."""
        gene = None if candidate.change.gene_id else self._gene_of(candidate)
        return replace(candidate, change=candidate.change._replace(gene_id=gene.id)) if gene else candidate

    def with_evidence(self, candidate: Candidate) -> Candidate:
        """Add the suggested criteria, the gene's diseases and the cautions."""
        change, site = candidate.change, candidate.site
        gene = self._gene_of(candidate)
        transcript = _transcript_of(gene, change.transcript) if gene else None
        gate = None
        if transcript and change.pvs1 and candidate.reports:
            gate = self.knowledge.genes.gate(site.contig, transcript)
        return replace(
            candidate,
            evidence=evidence_of(candidate, transcript, self.knowledge.genes),
            gate=gate,
            cautions=cautions_of(candidate, gate),
            diseases=self.hpo.diseases_of(change.gene, change.gene_id) if self.hpo and change.gene else (),
            protein_length=len(transcript.protein) if transcript else 0,
        )

    def _with_nmd_call(self, isoform: IsoformResult) -> IsoformResult:
        if isoform.nmd and isoform.flags:
            return isoform._replace(nmd=self.rules.nmd_call(isoform))
        return isoform

    def _joints(self, site: Site, gene: GeneResult, result: AlleleResult) -> tuple[Candidate, ...]:
        by_partners = defaultdict(list)
        for joint in result.joints:
            if joint.gene_id == gene.gene_id:
                by_partners[joint.partners].append(joint)
        return tuple(
            self.of_gene(
                site, summarize_gene(GeneChanges(gene.transcript, joints), self.rules), gene.transcript
            )
            for joints in by_partners.values()
        )

    def _without_entries(self, site: Site, result: AlleleResult) -> Candidate:
        change = IsoformResult(
            gene=result.gene,
            transcript=result.transcript,
            accession=result.transcript,
            scores=result.scores,
            nmd=result.nmd,
            lost=result.lost,
            pvs1=result.pvs1,
        )
        alerts = tuple(external_alerts(site.external))
        return Candidate(site, change, result.status, spread=result.spread, reports=True, alerts=alerts)

    def _intronic_changes(self, site: Site, *, splice_motif_only: bool) -> list[IsoformResult]:
        contig = self.mapper and self.mapper.index.contig_numbers.get(canonical_name(site.contig))
        if not self.mapper or not contig or site.is_mitochondrial:
            return []
        return self.mapper.intronic_changes(
            contig, site.position, site.ref, site.alt, splice_motif_only=splice_motif_only
        )

    def _in_intron(self, site: Site, change: IsoformResult) -> Candidate:
        alerts = external_alerts(site.external)
        if Flag.SPLICE_MOTIF in change.flags:
            alerts.append(Alert.SPLICE_REGION)
        return Candidate(site, change, reports=True, alerts=tuple(alerts))

    def _flagged(self, site: Site, in_introns: list[Candidate]) -> list[Candidate]:
        """Choose the gene of a flagged non-coding allele, so that it can meet that gene's other hit."""
        external = site.external
        if external.gene and (external.impact == HIGH or external.splice_site):
            named = {mane.name_key(external.gene)}
        elif external.genes:
            named = {mane.name_key(name) for name in external.genes}
        else:
            return in_introns[:1]
        agreeing = [candidate for candidate in in_introns if mane.name_key(candidate.gene) in named]
        return agreeing[:1]

    def _in_rna_gene(self, site: Site, symbol: str, *, is_disease_gene: bool) -> Candidate:
        alerts = external_alerts(site.external)
        if is_disease_gene:
            alerts.append(Alert.NON_CODING_GENE)
        change = IsoformResult(gene=symbol, consequence="non_coding_transcript_exon_variant")
        return Candidate(site, change, alerts=tuple(alerts))

    def _outside_genes(self, site: Site) -> Candidate:
        """Name an allele by what other tools say of it, or by its place in the mitochondrion."""
        external = site.external
        gene, name, alerts = external.gene, "", external_alerts(external)
        if site.is_mitochondrial:
            alerts.append(Alert.MITOCHONDRIAL)
            if site.has_standard_numbering:
                gene = next(iter(genes_at(site.position)), gene)
                if len(site.ref) == 1 == len(site.alt):
                    name = f"m.{site.position}{site.ref}>{site.alt}"
        change = IsoformResult(
            gene=gene,
            kind=ChangeKind.SPLICE if external.splice_site else ChangeKind.UNKNOWN,
            consequence=external.splice_site or external.consequence,
            dna=name,
        )
        return Candidate(site, change, alerts=tuple(alerts))

    def _is_coding(self, symbol: str) -> bool:
        return symbol in self._gene_numbers or bool(mane.find(symbol))

    def _gene_of(self, candidate: Candidate) -> Gene | None:
        if self.mapper is None:
            return None
        contig = canonical_name(candidate.site.contig)
        for number in self._gene_numbers.get(candidate.change.gene_id or candidate.gene, ()):
            gene = self.mapper.index.gene(number)
            if gene.contig == contig:
                return gene
        return None

    @cached_property
    def _gene_numbers(self) -> dict[str, list[int]]:
        """The reference's genes by ID and by symbol, as it writes them."""
        numbers = defaultdict(list)
        for number, names in enumerate(self.mapper.index.names() if self.mapper else ()):
            for name in names[:2]:
                numbers[name].append(number)
        return dict(numbers)


def _severity(change: IsoformResult) -> tuple[bool, ChangeKind, float]:
    """The key that sorts the gravest change first, and a complete isoform before a fragment."""
    return not change.is_counted, change.kind, inf if change.score is None else change.score


def _transcript_of(gene: Gene, transcript_id: str) -> Transcript | None:
    if not transcript_id:
        return gene.transcripts[0]
    return next((transcript for transcript in gene.transcripts if transcript.id == transcript_id), None)
