"""`vcf-esm explain`: one variant, scored as `annotate` would and laid out for a terminal."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, JustifyMethod, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from vcf_esm.effects.terms import ChangeKind
from vcf_esm.errors import UsageError
from vcf_esm.method.matrix import AMINO_ACIDS, substitution_score
from vcf_esm.model.keys import LLR
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.entry import MappedRecord
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.reference.contigs import canonical_name
from vcf_esm.reference.lists import Names
from vcf_esm.reference.resolver import GenomicVariant, Resolver
from vcf_esm.reference.source import Reference
from vcf_esm.report import geometry
from vcf_esm.report.candidates import Candidate, candidates_of
from vcf_esm.report.cautions import cautions
from vcf_esm.report.context import Context
from vcf_esm.report.evidence import evidence
from vcf_esm.report.wording import changes as advice
from vcf_esm.results.provenance import describe_reference
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.scoring.table import SCORES, UNTRAINED, Score
from vcf_esm.vcf.header import encode
from vcf_esm.vcf.record import Record

_NMD_WORDS = {"trigger": "expected (trigger)", "escape": "escapes", "uncertain": "uncertain"}
_BAR_WIDTH = 9


def explain(
    variant: str,
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    transcripts: Names | None = None,
    rules: Rules | None = None,
) -> RenderableType:
    """What to hand to a `rich` console."""
    annotator = Annotator(reference, scorer, rules, {"transcripts": transcripts})
    mapper, scorer, rules = annotator.mapper, annotator.scorer, annotator.rules
    resolved = Resolver(mapper.index, mapper.reporting).resolve(variant)
    mapped = _mapped(mapper, resolved.variant, resolved.end)
    annotator.score([mapped])
    candidates = list(candidates_of(annotator.results(mapped)[0], rules, named_gene=resolved.gene_id))
    candidates.sort(key=lambda candidate: candidate.change.gene_id != resolved.gene_id)
    entries = {entry.isoform.transcript.id: entry for entry in mapped.alleles[0].entries}
    parts: list[RenderableType] = []
    for candidate in candidates:
        entry = (
            entries.get(candidate.change.transcript)
            if candidate.change.position or candidate.change.exons
            else None
        )
        change = candidate.change
        found = (
            entry
            and change.kind is ChangeKind.MISSENSE
            and scorer.matrices.find(LLR, change.sequence, change.residue, change.residue + 1)
        )
        parts += _sections(candidate, Context(entry, found or None), rules)
    source = f"{scorer.model.name}; {describe_reference(mapper.index.about)}."
    read_on = [f"Read on {resolved.transcript.accession}."] if resolved.transcript else []
    closing = [*read_on, *resolved.notes, source, "Scores suggest evidence. They do not classify a variant."]
    return Group(
        *[Text(resolved.caveat, "yellow")] * bool(resolved.caveat), *parts, Text("\n".join(closing), "dim")
    )


def _mapped(mapper: Mapper, variant: GenomicVariant, end: int) -> MappedRecord:
    contig, position, ref, alt = variant
    about, number = mapper.index.about, mapper.index.contig_numbers[canonical_name(contig)]
    genome = mapper.index.fetch(number, position - 1, position - 1 + len(ref))
    assembly = about.assembly or about.genome
    if not end and "N" not in genome and genome != ref:
        raise UsageError(
            f"{assembly} has {genome[:40]} at {contig}:{position}, not {ref[:40]}. "
            "Is the variant on another assembly, or on the gene's strand?"
        )
    if ref == alt:
        raise UsageError("REF and ALT are the same")
    info = f"IMPRECISE;END={end}" if end else "."
    record = Record(encode(f"{contig}\t{position}\t.\t{ref}\t{alt}\t.\t.\t{info}"))
    if not (alleles := mapper.map(number, record)):
        raise UsageError(
            f"{contig}:{position} lies outside coding sequence on {assembly}, and in no intron's first or "
            "last two bases, so it has no score. It may still alter splicing."
        )
    return MappedRecord(record, alleles)


def _sections(candidate: Candidate, context: Context, rules: Rules) -> Iterator[RenderableType]:
    change = candidate.change
    title = " ".join(
        filter(None, [change.gene, change.protein or change.dna or advice.exons_in_words(change)])
    )
    yield Text.assemble((title, "bold"), f"  {advice.consequence_of(candidate)}")
    facts = Table.grid(padding=(0, 2))
    facts.add_column(style="dim", no_wrap=True)
    facts.add_column(overflow="fold")
    for name, text in _facts(candidate, context, rules):
        facts.add_row(name, Text(text, "yellow" if name == "Caution" else ""))
    yield Group("", facts, "", _isoform_table(candidate), "")


def _facts(candidate: Candidate, context: Context, rules: Rules) -> Iterator[tuple[str, str]]:
    change, entry = candidate.change, context.entry
    roles = ", ".join(advice.transcript_roles(change, candidate.reports))
    name = candidate.site.name
    yield "Variant", name if len(name) <= 80 else f"{name[:60]}...{name[-15:]}"
    yield "Transcript", (change.hgvs_c or change.transcript) + (f" ({roles})" if roles else "")
    if refseq := advice.refseq_name(change.accession):
        yield "RefSeq", ":".join(filter(None, [refseq, change.dna]))
    if change.exons:
        yield "Place", advice.exons_in_words(change)
    elif entry:
        transcript = entry.isoform.transcript
        residues = f"residue {change.position} of {len(transcript.protein):,}"
        yield "Place", f"{geometry.exon_of(transcript, entry.effect.at)}, {residues}"
    if assumed := advice.assumption(change):
        yield "Assumed", assumed
    if entry and (product := " ".join(geometry.describe_product(entry))):
        yield "Product", product
    if entry and (change.exons or change.lost is not None):
        yield "Exons", geometry.sketch(entry)
    yield from _about_decay(change, rules)
    for score in advice.shown_scores(SCORES[name] for name in SCORES if name in change.scores):
        yield score.title, _in_words(score, change, context)
    if suggested := evidence(candidate):
        action = f" ({suggested.action})" if suggested.action else ""
        yield "Suggests", f"{suggested.label}{action}. {suggested.text}"
    if change.kind is ChangeKind.NONE:
        yield "No score", "The protein is unchanged."
    elif reason := advice.reason_unscored(candidate):
        yield "No score", reason
    for caution in cautions(candidate):
        yield "Caution", f"{caution.label}. {caution.text}"


def _about_decay(change: IsoformResult, rules: Rules) -> Iterator[tuple[str, str]]:
    if change.nmd:
        distance = change.nmd_distance
        side = "past" if distance is not None and distance < 0 else "before"
        junction = "last junction" if rules.nmd_rule == "transcript" else "last coding junction"
        place = "" if distance is None else f"; the new stop is {abs(distance):,} bp {side} the {junction}"
        yield "NMD", _NMD_WORDS[change.nmd] + place
    if change.lost is not None:
        yield "Protein lost", f"{change.lost:.1%}"


def _in_words(score: Score, change: IsoformResult, context: Context) -> str:
    value = score.text(score.field_value(change.scores[score.name]))
    if change.nmd == "trigger":
        return f"{value} (it means little where the mRNA decays)"
    rank = _rank_at_residue(context) if score.name == "LLR" else ""
    return f"{value} ({score.description[0].lower()}{score.description[1:]}){rank}"


def _rank_at_residue(context: Context) -> str:
    entry, matrix, _ = context
    if entry is None or matrix is None:
        return ""
    change = entry.effect.protein
    scores = {
        new: substitution_score(matrix.values, change.residue, new)
        for new in AMINO_ACIDS
        if new != change.removed
    }
    worse = sum(score < scores[change.added] for score in scores.values())
    return f"; rank {worse + 1} of {len(scores)} here, worst first"


def _isoform_table(candidate: Candidate) -> Table:
    isoforms = candidate.isoforms
    predictions: dict[str, list[str]] = {}
    for score in advice.shown_scores(score for score in SCORES.values() if score.is_trained):
        own = predictions.setdefault(advice.short_title(score), [""] * len(isoforms))
        for place, change in enumerate(isoforms):
            if score.name in change.scores:
                own[place] = f"{change.scores[score.name]:.2f}"
    others: dict[str, Sequence[RenderableType]] = {**predictions, "NMD": [change.nmd for change in isoforms]}
    columns: dict[str, Sequence[RenderableType]] = {
        "Isoform": [Text(change.accession) for change in isoforms],
        "Change": [Text(c.protein or c.product or advice.in_words(c.consequence)) for c in isoforms],
        "Score": [_score(change) for change in isoforms],
        # 80 columns have no room for the bars too, and a folded HGVS name is easily misread.
        "": [] if any(map(any, others.values())) else [_bar(change) for change in isoforms],
        **others,
        "Note": [Text(_note(change)) for change in isoforms],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for title in columns:
        justify: JustifyMethod = "right" if title == "Score" or title in predictions else "left"
        table.add_column(title, justify=justify, no_wrap=title not in ("Change", "Note"), overflow="fold")
    for change, cells in zip(isoforms, zip(*columns.values(), strict=True), strict=True):
        table.add_row(
            *cells, style="bold" if change is candidate.change else "" if change.is_counted else "dim"
        )
    return table


def _bar(change: IsoformResult) -> RenderableType:
    if (llr := change.scores.get("LLR")) is None:
        return ""
    return ProgressBar(-geometry.LLR_FLOOR, -llr, _BAR_WIDTH, finished_style="bar.complete")


def _score(change: IsoformResult) -> str:
    """Named, since one allele can be a missense change here and a stop there."""
    names = (advice.short_title(score) for score in UNTRAINED if score.name in change.scores)
    return "" if change.score is None else f"{next(names)} {change.score:6.2f}"


def _note(change: IsoformResult) -> str:
    notes = [advice.status_in_words(change), *advice.transcript_roles(change)]
    return ", ".join(filter(None, notes)).replace("nonsense mediated decay", "NMD biotype")
