"""The `plot` command: a gene's heat maps, with ClinVar's residues and the user's variants."""

from collections.abc import Sequence
from pathlib import Path

from vcf_esm.base.files import StrPath, is_stream, open_output, refuse_overwriting, refuse_overwriting_unnamed
from vcf_esm.base.progress import log
from vcf_esm.base.text import printable
from vcf_esm.effects.notation import parse_variant
from vcf_esm.effects.terms import ChangeKind
from vcf_esm.effects.transcript import Transcript
from vcf_esm.errors import UsageError
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.method.matrix import MAX_PROTEIN_LENGTH, Matrix
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.entry import GeneIsoforms
from vcf_esm.pipeline.limits import Limits, files_among
from vcf_esm.pipeline.mapper import Mapper
from vcf_esm.pipeline.name_table import map_alone, record_of
from vcf_esm.reference.lists import Names
from vcf_esm.reference.mane import name_key
from vcf_esm.reference.resolver import Resolver
from vcf_esm.reference.source import Reference
from vcf_esm.report.plot import MAKER, MarkedVariant, Marks, aligned, draw
from vcf_esm.scoring.plan import Plan
from vcf_esm.scoring.scorer import Scorer

FORMATS = ("png", "svg", "pdf")
MOST_ISOFORMS = 8


def plot(
    gene: str,
    output: StrPath | None = None,
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    variants: Sequence[str] = (),
    isoforms: Sequence[str] = (),
    transcripts: Names | None = None,
) -> StrPath:
    """Draw a heat map of each isoform of a gene, and mark these variants on it.

    Returns where it wrote: `output`, else the gene's symbol with `.png`.
    """
    reference, scorer = reference or Reference(), scorer or Scorer()
    image_format = "png" if output is None or is_stream(output) else Path(output).suffix.lower()[1:]
    if image_format not in FORMATS:
        raise UsageError(f"{output}: the plot's name must end in .png, .svg or .pdf")
    limits = Limits(transcripts=transcripts)
    annotator = Annotator(reference, scorer, None, limits)
    mapper = annotator.mapper
    resolver = Resolver(mapper.index, mapper.reporting)
    named = resolver.find_gene(gene)
    if named.caveat:
        log.warning(named.caveat)
    if not output:
        output = f"{Path(named.gene.symbol).name}.png"
        refuse_overwriting_unnamed(
            Path(output), lambda start: MAKER.encode() in start, "Name the plot with -o."
        )
    refuse_overwriting(output, [*reference.files, *files_among(limits)])
    chosen = choose_isoforms(mapper.gene(named.number), named.transcript, isoforms)
    own = [_place_variant(resolver, mapper, gene, variant, chosen) for variant in variants]
    knowledge = annotator.knowledge
    annotator.warn(knowledge.warnings())
    marks = {t.id: _marks(knowledge, named.gene.contig, t, own) for t in chosen}
    title = f"{named.gene.symbol}: LLR of every substitution, by {scorer.model.name}"
    if knowledge.clinvar_store:
        title += f", with the missense variants of {knowledge.clinvar_store.label}"
    with open_output(output) as stream:
        figure = draw(aligned(_matrices(scorer, named.gene.symbol, chosen)), printable(title), marks)
        figure.savefig(stream, format=image_format, dpi=130, metadata={"Creator": MAKER})
    return output


def choose_isoforms(gene: GeneIsoforms, first: Transcript, names: Sequence[str]) -> list[Transcript]:
    """Choose the named isoforms; else `first` and the other distinct, complete proteins."""
    by_name = {name_key(isoform.transcript.id): isoform.transcript for isoform in gene.isoforms}
    if unknown := [name for name in names if name_key(name) not in by_name]:
        raise UsageError(f"--isoforms: {gene.gene.symbol} has no {unknown[0]}; it has {', '.join(by_name)}")
    chosen = list({name_key(name): by_name[name_key(name)] for name in names}.values())
    for transcript in chosen or [first]:
        if not _can_be_drawn(transcript):
            raise UsageError(f"{transcript.id} cannot be read from the genome, or is too long to score")
    if chosen:
        return chosen
    distinct = {first.protein: first}
    for transcript in by_name.values():
        if transcript.is_counted and _can_be_drawn(transcript):
            distinct.setdefault(transcript.protein, transcript)
    chosen = list(distinct.values())
    if left_out := chosen[MOST_ISOFORMS:]:
        log.warning(
            f"The plot shows {MOST_ISOFORMS} of {len(chosen)} isoforms. --isoforms can choose the others: "
            + ", ".join(transcript.id for transcript in left_out)
        )
    return chosen[:MOST_ISOFORMS]


def _can_be_drawn(transcript: Transcript) -> bool:
    return transcript.mappable and 0 < len(transcript.protein) <= MAX_PROTEIN_LENGTH


def _matrices(scorer: Scorer, symbol: str, chosen: list[Transcript]) -> list[tuple[Transcript, Matrix]]:
    """Read or compute each isoform's scores. Any but the first may be missing."""
    # A protein that lacks only a head's matrix is not worth a run of the model.
    scorer.compute(Plan.of_proteins(t.protein for t in chosen if scorer.matrix(t.protein) is None))
    scored, lacking = [], []
    for transcript in chosen:
        matrix = scorer.matrix(transcript.protein)
        if matrix is None:
            lacking.append(transcript.id)
        else:
            scored.append((transcript, matrix))
    message = f"The cache has no scores by {scorer.model.name} of {symbol} {', '.join(lacking)}"
    if chosen[0].id in lacking:
        raise UsageError(f"{message}. Leave out --cached-only to compute them")
    if lacking:
        log.warning(f"{message}, which the plot leaves out.")
    return scored


def _place_variant(
    resolver: Resolver, mapper: Mapper, gene: str, typed: str, chosen: list[Transcript]
) -> dict[str, MarkedVariant]:
    """Find a variant's residue on each isoform that it changes. A name with no gene is of this one."""
    try:
        has_gene = bool(parse_variant(typed).names)
    except ValueError:
        has_gene = True
    resolved = resolver.resolve(typed if has_gene else f"{gene}:{typed}")
    if resolved.caveat and has_gene:
        log.warning(resolved.caveat)
    placed = {}
    for allele in map_alone(mapper, record_of(resolved)).alleles:
        for entry in allele.entries:
            change, transcript = entry.effect.protein, entry.isoform.transcript
            residue = change.lost.start if change.lost else change.residue
            if residue >= 0:
                placed[transcript.id] = MarkedVariant(
                    residue=min(residue, len(transcript.protein) - 1),
                    mutant=change.added if change.kind is ChangeKind.MISSENSE else "",
                    name=change.description or entry.effect.description or typed,
                )
    if not any(transcript.id in placed for transcript in chosen):
        raise UsageError(
            printable(f"--variant {typed[:80]!r} lies at no residue of the isoforms that are drawn")
        )
    return placed


def _marks(
    knowledge: Knowledge, contig: str, transcript: Transcript, own: list[dict[str, MarkedVariant]]
) -> Marks:
    # As for PS1 and PM5, a classification with no review star does not count.
    known = [each for each in knowledge.genes.missense(contig, transcript) if each.clinvar.stars != 0]
    return Marks(
        pathogenic={each.residue - 1 for each in known if each.clinvar.is_pathogenic},
        benign={each.residue - 1 for each in known if each.clinvar.is_benign},
        variants=[placed[transcript.id] for placed in own if transcript.id in placed],
    )
