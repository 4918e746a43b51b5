"""One variant, laid out for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from vcf_esm.base.text import counted
from vcf_esm.effects.terms import ChangeKind, Status
from vcf_esm.knowledge.frequencies import Doubt
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.method.matrix import AMINO_ACIDS, substitution_score
from vcf_esm.prioritize.candidate import Candidate
from vcf_esm.reference.resolver import Resolved
from vcf_esm.report import geometry
from vcf_esm.report.context import Context
from vcf_esm.report.wording import cautions, changes
from vcf_esm.report.wording.evidence import gate_sentence, suggestions
from vcf_esm.results.summarize import Rules
from vcf_esm.results.types import IsoformResult
from vcf_esm.scoring.table import SCORES, UNTRAINED, Score

_NMD_WORDS = {"trigger": "expected (trigger)", "escape": "escapes", "uncertain": "uncertain"}
_BAR_WIDTH = 9
Fact = tuple[str, str]
"""A heading and its text."""


@dataclass(frozen=True)
class Explanation:
    """What `explain` found. A `rich` console prints it."""

    resolved: Resolved
    candidates: list[Candidate]
    """One for each gene, the one that was named first."""
    contexts: list[Context]
    """For each candidate."""
    knowledge: Knowledge
    rules: Rules
    scored_with: str

    def __rich__(self) -> RenderableType:
        parts: list[RenderableType] = []
        if self.resolved.caveat:
            parts.append(Text(self.resolved.caveat, "yellow"))
        for candidate, context in zip(self.candidates, self.contexts, strict=True):
            parts += [_title(candidate), "", _grid(self._facts(candidate, context)), ""]
            if candidate.isoforms:
                parts += [_isoform_table(candidate), ""]
        parts.append(Text("\n".join(self._closing()), "dim"))
        return Group(*parts)

    def _facts(self, candidate: Candidate, context: Context) -> Iterator[Fact]:
        change = candidate.change
        yield from _about_names(candidate)
        yield from _about_place(change, context)
        yield from _about_decay(change, self.rules)
        for score in changes.shown_scores(SCORES[name] for name in SCORES if name in change.scores):
            yield score.title, _in_words(score, change, context)
        if change.score is None:
            yield "No score", _why_unscored(candidate)
        yield from _about_population(candidate, self.knowledge)
        for suggestion in suggestions(candidate):
            condition = f" ({suggestion.condition})" if suggestion.condition else ""
            yield "Suggests", f"{suggestion.label}{condition}. {suggestion.text}"
        if candidate.gate and not candidate.gate.speaks_against_loss_of_function:
            # Otherwise a caution says the same.
            yield "Gene", gate_sentence(candidate)
        for caution in cautions.of_candidate(candidate):
            yield "Caution", f"{caution.label}. {caution.text}"

    def _closing(self) -> Iterator[str]:
        if self.resolved.transcript:
            yield f"Read on {self.resolved.transcript.accession}."
        yield from self.resolved.notes
        yield f"{self.scored_with}."
        if not self.knowledge.sources:
            yield "The cache has no frequencies or ClinVar: see `vcf-esm setup`."
        yield "Scores suggest evidence. They do not classify a variant."


def _title(candidate: Candidate) -> Text:
    """Name a variant on the reporting transcript, even if it is coding only in another isoform."""
    change = candidate.on_reporting or candidate.change
    name = change.protein or change.dna or changes.exons_in_words(change) or candidate.site.name
    consequence = changes.consequence_of(candidate)
    if change.status == Status.NON_CODING:
        consequence = changes.in_words(change.consequence)
    return Text.assemble((f"{change.gene} {name}".strip(), "bold"), f"  {consequence}")


def _grid(facts: Iterator[Fact]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for heading, text in facts:
        grid.add_row(heading, Text(text, "yellow" if heading == "Caution" else ""))
    return grid


def _about_names(candidate: Candidate) -> Iterator[Fact]:
    name = candidate.site.name
    yield "Variant", name if len(name) <= 80 else f"{name[:60]}...{name[-15:]}"
    first = candidate.on_reporting or candidate.change
    if first.transcript:
        yield "Transcript", _on_transcript(first)
    refseq = changes.refseq_name(first.accession)
    if refseq:
        yield "RefSeq", ":".join(filter(None, [refseq, first.dna]))
    if candidate.on_reporting:
        yield "Other isoform", f"{_on_transcript(candidate.change)} {candidate.change.protein}"


def _on_transcript(change: IsoformResult) -> str:
    name = change.hgvs_c or change.transcript
    roles = changes.transcript_roles(change, reports=bool(change.role))
    return f"{name} ({', '.join(roles)})" if roles else name


def _about_place(change: IsoformResult, context: Context) -> Iterator[Fact]:
    entry = context.entry
    if change.exons:
        yield "Place", changes.exons_in_words(change)
    elif entry:
        transcript = entry.isoform.transcript
        residues = f"residue {change.position} of {len(transcript.protein):,}"
        yield "Place", f"{geometry.exon_of(transcript, entry.effect.at)}, {residues}"
    assumed = changes.assumption(change)
    if assumed:
        yield "Assumed", assumed
    if entry:
        product = " ".join(geometry.describe_product(entry))
        if product:
            yield "Product", product
        if change.exons or change.lost is not None:
            yield "Exons", geometry.sketch(entry)


def _why_unscored(candidate: Candidate) -> str:
    if not candidate.status or candidate.change.status == Status.NON_CODING:
        return "It lies outside coding sequence. It may still alter splicing or expression."
    if candidate.change.kind is ChangeKind.NONE:
        return "The protein is unchanged."
    return changes.reason_unscored(candidate)


def _about_population(candidate: Candidate, knowledge: Knowledge) -> Iterator[Fact]:
    """Give the frequency and ClinVar's class. That there is none is said only of a source that was read."""
    external = candidate.site.external
    if candidate.site.structural:
        return
    if external.frequency is not None:
        text = f"{external.frequency:.3g} in {external.frequency_source}"
        if external.homozygotes is not None:
            text += f", with {counted(external.homozygotes, 'homozygote')}"
        yield "Frequency", text
    elif external.frequency_doubt is Doubt.NOT_KEPT:
        yield "Frequency", "absent or very rare: far from exons, only commoner alleles are imported"
    elif knowledge.frequency_stores:
        names = [store.source.name for store in knowledge.frequency_stores_on(candidate.site.contig)]
        if names:
            yield "Frequency", "not in " + " or ".join(names)
        else:
            yield "Frequency", "unknown: the cache has none for this chromosome"
    clinvar = external.clinvar
    if clinvar:
        details = [f"{count} {words.lower()}" for words, count in clinvar.submissions]
        if clinvar.stars is not None:
            details.append(counted(clinvar.stars, "star"))
        if clinvar.variation_id:
            details.append(f"variation {clinvar.variation_id}")
        yield "ClinVar", f"{clinvar.words} ({', '.join([*details, clinvar.source])})"
    elif knowledge.clinvar_store:
        yield "ClinVar", f"not in {knowledge.clinvar_store.label}"


def _about_decay(change: IsoformResult, rules: Rules) -> Iterator[Fact]:
    if change.nmd:
        text = _NMD_WORDS[change.nmd]
        if change.nmd_distance is not None:
            side = "past" if change.nmd_distance < 0 else "before"
            junction = "last junction" if rules.nmd_rule == "transcript" else "last coding junction"
            text += f"; the new stop is {abs(change.nmd_distance):,} bp {side} the {junction}"
        yield "NMD", text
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
    for score in changes.shown_scores(score for score in SCORES.values() if score.is_trained):
        own = predictions.setdefault(changes.short_title(score), [""] * len(isoforms))
        for place, change in enumerate(isoforms):
            if score.name in change.scores:
                own[place] = f"{change.scores[score.name]:.2f}"
    names = [each.protein or each.product or changes.in_words(each.consequence) for each in isoforms]
    others: dict[str, Sequence[RenderableType]] = {**predictions, "NMD": [change.nmd for change in isoforms]}
    columns: dict[str, Sequence[RenderableType]] = {
        "Isoform": [Text(change.accession) for change in isoforms],
        "Change": list(map(Text, names)),
        "Score": [_score(change) for change in isoforms],
        # 80 columns have no room for the bars too, and a folded HGVS name is easily misread.
        "": [] if any(map(any, others.values())) else [_bar(change) for change in isoforms],
        **others,
        "Note": [Text(_note(change)) for change in isoforms],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for title in columns:
        is_number = title == "Score" or title in predictions
        may_wrap = title in ("Change", "Note")
        table.add_column(
            title, justify="right" if is_number else "left", no_wrap=not may_wrap, overflow="fold"
        )
    for change, cells in zip(isoforms, zip(*columns.values(), strict=True), strict=True):
        style = "" if change.is_counted else "dim"
        if change.transcript == candidate.change.transcript:
            style = "bold"
        table.add_row(*cells, style=style)
    return table


def _bar(change: IsoformResult) -> RenderableType:
    if (llr := change.scores.get("LLR")) is None:
        return ""
    return ProgressBar(-geometry.LLR_FLOOR, -llr, _BAR_WIDTH, finished_style="bar.complete")


def _score(change: IsoformResult) -> str:
    """Write a score with its name, since one allele can be a missense change here and a stop there."""
    names = (changes.short_title(score) for score in UNTRAINED if score.name in change.scores)
    return "" if change.score is None else f"{next(names)} {change.score:6.2f}"


def _note(change: IsoformResult) -> str:
    notes = [changes.status_in_words(change), *changes.transcript_roles(change)]
    return ", ".join(filter(None, notes)).replace("nonsense mediated decay", "NMD biotype")
