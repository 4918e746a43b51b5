"""The few lines about a report that the terminal shows."""

from collections import Counter
from itertools import groupby
from operator import attrgetter

from vcf_esm.base.text import counted, printable
from vcf_esm.family.results import Inheritance, Outcome
from vcf_esm.prioritize.candidate import Group
from vcf_esm.prioritize.results import RankedGene, RankedVariant, Report, Shortlist
from vcf_esm.report.wording import changes, overview
from vcf_esm.report.wording.evidence import suggestions
from vcf_esm.report.wording.family import inheritance_words, possible_label
from vcf_esm.report.wording.overview import Direction

_MOST_SHORTLISTS = 10
_LEADING_GENES = 5


def warnings(report: Report) -> list[str]:
    """List what must be seen even in a quiet run: the failed sample checks, and then the notes."""
    failed = overview.check_sentences(report, Outcome.FAILED)
    return [printable(sentence) for sentence in (*failed, *report.notes)]


def summary(report: Report) -> str:
    """Say what was read and left out, which genes lead each shortlist, and what has no score."""
    lines = [_what_was_listed(report), overview.left_out(report)]
    fields_used = report.provenance.fields_used.items()
    lines.append(" ".join(f"Read {subject} from {', '.join(fields)}." for subject, fields in fields_used))
    if report.list_columns:
        lines.append(_directions(report))
    gene_count = _LEADING_GENES if len(report.shortlists) <= 2 else 1
    for shortlist in report.shortlists[:_MOST_SHORTLISTS]:
        lines.append(_heading(shortlist, report))
        for rank, genes in groupby(shortlist.genes, attrgetter("rank")):
            if rank <= gene_count:
                lines.append(_gene_line(*genes))
    if len(report.shortlists) > _MOST_SHORTLISTS:
        lines.append(f"The page has {counted(len(report.shortlists) - _MOST_SHORTLISTS, 'more shortlist')}.")
    lines.append(overview.missing_scores(report))
    return "\n".join(printable(line) for line in lines if line)


def _what_was_listed(report: Report) -> str:
    sizes = Counter(row.group for row in report.rows)
    listed = ", ".join(f"{sizes[group]:,} {group}" for group in Group)
    noun = "row" if report.list_columns else "record"
    return f"{counted(report.records, noun)} read. Listed: {listed}."


def _directions(report: Report) -> str:
    counts = Counter(
        overview.direction_of(variant) for each in report.shortlists for variant in each.variants
    )
    sentence = (
        f"The evidence points toward pathogenic in {counts[Direction.PATHOGENIC]:,}, toward benign in "
        f"{counts[Direction.BENIGN]:,}, and neither way in {counts[Direction.NEITHER]:,}."
    )
    if report.unanswered:
        sentence += f" The page and the table say why {counted(len(report.unanswered), 'row')} got no answer."
    return sentence


def _heading(shortlist: Shortlist, report: Report) -> str:
    if report.list_columns:
        return "The list is led by:"
    heading = f"{overview.shortlist_title(shortlist)}: {counted(len(shortlist.genes), 'candidate gene')}."
    if shortlist.checks:
        heading += f" Sample checks: {overview.checks_in_brief(shortlist)}."
    return heading


def _labels(variant: RankedVariant) -> list[str]:
    """Name the inheritance. That one allele of a pair would fit a dominant disease too is left unsaid."""
    firm = list(variant.inheritance)
    if variant.paired_with and Inheritance.DOMINANT in firm:
        firm.remove(Inheritance.DOMINANT)
    labels = [inheritance_words(label) for label in firm]
    if variant.is_carrier:
        labels.append("carrier")
    if not labels:
        return [possible_label(label) for label in variant.possible]
    if variant.paired_with and Inheritance.COMPOUND_HET in variant.possible:
        labels.append(possible_label(Inheritance.COMPOUND_HET))
    return labels


def _gene_line(gene: RankedGene, *under_same_cnv: RankedGene) -> str:
    best = gene.variants[0]
    candidates = [best.candidate]
    if best.paired_with:
        candidates.append(best.paired_with)
    names, facts = [], []
    for candidate in candidates:
        is_copy_number = candidate.change.kind in changes.COPY_NUMBER
        names.append((is_copy_number and changes.exons_in_words(candidate.change)) or candidate.title[:40])
        facts += [suggestion.label for suggestion in suggestions(candidate) if suggestion.points]
        if candidate.lacks_score:
            facts.append("not scored")
    labels = _labels(best)
    line = f"{gene.rank:>3}. {gene.gene} {' and '.join(names)}"
    if labels or facts:
        line += f" ({', '.join(dict.fromkeys(labels + facts))})"
    if under_same_cnv:
        line += f", with {counted(len(under_same_cnv), 'more gene')}"
    if best.disease:
        line += f": {best.disease.name}"
        # With no phenotype, nothing favours this disease over the gene's others.
        if not best.matches and len(best.candidate.diseases) > 1:
            line += f" (one of {len(best.candidate.diseases)} known diseases)"
    return line.replace("\N{MINUS SIGN}", "-")
