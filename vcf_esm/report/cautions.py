"""What a reader must know before trusting a row."""

from collections.abc import Sequence

from vcf_esm.acmg.pvs1 import Strength
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.report.candidates import SPLICE_AI_CUTOFF, Candidate
from vcf_esm.report.joints import is_whole, may_have_partner
from vcf_esm.report.quality import Remark
from vcf_esm.report.wording.changes import in_words
from vcf_esm.results.types import AlleleStatus, IsoformResult
from vcf_esm.vcf.genotypes import Call

_OF_FLAGS: dict[str, Remark] = {
    flag: Remark(label, flag.meaning)
    for flag, label in {
        Flag.INCOMPLETE_START: "fragment",
        Flag.INCOMPLETE_END: "fragment",
        Flag.INTERNAL_STOP: "internal stop",
        Flag.DIFFERS_FROM_GENOME: "differs from genome",
        Flag.AMBIGUOUS_PLACEMENT: "ambiguous placement",
        Flag.POINTS_DISAGREE: "isoforms disagree",
        Flag.BP4_WITHHELD: "no BP4 at a junction",
        Flag.PARTIAL_EXON: "partial exon",
    }.items()
} | {
    Flag.NMD_RULES_DIFFER: Remark(
        "NMD rules differ",
        "The new stop escapes decay by the last junction of the coding region, and triggers it by the last "
        "junction of the transcript, which ClinGen's PVS1 uses.",
    )
}
_OF_UNKNOWN_PHASE = {
    Flag.SAME_CODON: Remark(
        "same codon",
        "Another SNV lies in this codon. If both are on one haplotype, the residue is another one: check "
        "the reads.",
    ),
    Flag.FRAME_MAY_BE_RESTORED: Remark(
        "frame may be restored",
        "Another indel, of unknown phase, would restore the frame before any stop if it is in cis. PVS1 "
        "would then not apply: check the reads.",
    ),
}


def cautions(candidate: Candidate) -> list[Remark]:
    """Those that hold whoever carries it."""
    change, known = candidate.change, candidate.site.known
    remarks = [*_about_splicing(candidate), *_about_isoforms(candidate), *_about_end_exons(change)]
    remarks += [_OF_FLAGS[flag] for flag in change.flags if flag in _OF_FLAGS]
    if change.kind is ChangeKind.FRAMESHIFT and change.protein.endswith("?"):
        remarks.append(Remark("no new stop", "The new frame meets no stop before the transcript ends."))
    if change.status == Status.STRUCTURAL and candidate.site.deleted:
        text = "Its carriers' copy numbers make it a deletion. Only as <DEL> would it get a PVS1."
        remarks.append(Remark("copy-number loss", text))
    if known.frequency_is_unclear:
        text = "The site has several ALTs, and the VCF does not say which frequency, if any, is this one's."
        remarks.append(Remark("frequency unclear", text))
    if known.clinvar_is_of_site:
        text = "The ClinVar status is given for a site with several ALTs, and may be another ALT's."
        remarks.append(Remark("ClinVar of the site", text))
    if candidate.status and not candidate.isoforms:
        text = (
            "A tool changed the record's ALTs after annotation, and its per-isoform entries cannot be "
            "matched to this one. Annotate the VCF again."
        )
        remarks.append(Remark("isoforms unknown", text))
    return remarks


def about_joints(candidate: Candidate, carriers: Sequence[Call], is_superseded: bool) -> list[Remark]:
    """What other alleles on the same haplotype do to it, in these carriers."""
    if candidate.is_joint:
        partners = " and ".join(candidate.change.partners)
        text = f"This is the change together with {partners}, on one haplotype."
        remarks = [Remark("joint change", f"{text} The reads are those of the weaker allele.")]
        if not (is_whole(candidate) and carriers):
            text = f"The VCF lacks the genotypes that would say who has it in cis with {partners}."
            remarks.append(Remark("phase unknown", text))
        return remarks
    remarks, restores = [], candidate.change.kind is ChangeKind.FRAMESHIFT
    for joint in candidate.joints:
        having = [call.sample for call in carriers if joint.site.calls[call.sample].may_carry]
        if having or not carriers:
            who = f"In {', '.join(having[:20])}" if having and is_whole(joint) else "In some sample"
            label = (
                "frame restored"
                if restores
                else "replaced by joint change"
                if is_superseded
                else "same codon"
            )
            text = (
                f"{who} it is in cis with {' and '.join(joint.change.partners)}, which makes it "
                f"{joint.change.protein} and not {candidate.change.protein}."
            )
            remarks.append(Remark(label, text + " That change has a row of its own." * joint.is_of_interest))
    if not remarks:
        flags = {flag for isoform in candidate.isoforms for flag in isoform.flags}
        remarks = [remark for flag, remark in _OF_UNKNOWN_PHASE.items() if flag in flags]
        return remarks if remarks and may_have_partner(candidate, carriers) else []
    return remarks


def _about_splicing(candidate: Candidate) -> list[Remark]:
    change, known, remarks = candidate.change, candidate.site.known, []
    if candidate.status and known.splice_site and change.kind > ChangeKind.SPLICE:
        place = f"{in_words(known.splice_site)} of {known.gene or 'a gene'}"
        text = f"{known.consequence_field} places it in a {place}, on at least one transcript."
        remarks.append(Remark("splice site", f"{text} No score sees that."))
    if change.kind is ChangeKind.SPLICE:
        return remarks
    if (known.splice_ai or 0) >= SPLICE_AI_CUTOFF:
        remarks.append(Remark("SpliceAI", f"SpliceAI scores it {known.splice_ai}, so it may alter splicing."))
    if any(isoform.is_near_junction for isoform in candidate.isoforms):
        where = "" if change.is_near_junction else " of another isoform"
        text = f"It lies within 3 bases of an exon junction{where}, and may alter splicing."
        remarks.append(Remark("near splice site", f"{text} No score sees that."))
    return remarks


def _about_end_exons(change: IsoformResult) -> list[Remark]:
    if change.kind is not ChangeKind.DELETION or not change.exons or change.pvs1 == Strength.VERY_STRONG:
        return []
    numbers, _, total = change.exons.partition("/")
    first, last = numbers.split("-")[0], numbers.split("-")[-1]
    if first != "1" and last != total:
        return []
    end, element = ("first", "promoter") if first == "1" else ("last", "poly-A site")
    text = f"The {element} may go with it, and then there is no stable mRNA and no protein at all."
    return [Remark(f"{end} exon lost", text)]


def _about_isoforms(candidate: Candidate) -> list[Remark]:
    change, spread, remarks = candidate.change, candidate.spread, []
    if spread.is_sensitive and spread.min is not None and spread.max is not None:
        text = f"The LLR runs from {spread.min:.1f} to {spread.max:.1f} over the gene's isoforms."
        remarks.append(Remark("isoform-sensitive", text))
    if candidate.misses_reporting or candidate.status == AlleleStatus.OTHER_ISOFORM:
        text = (
            "It lies outside the reporting transcript's coding sequence."
            if candidate.misses_reporting
            else "It changes no residue of the reporting transcript."
        )
        shown = f" The change shown is on {change.accession}." if candidate.isoforms else ""
        remarks.append(Remark("other isoform", text + shown))
    elif change.kind >= ChangeKind.IN_FRAME and (
        worse := [c for c in candidate.isoforms if c.kind < ChangeKind.IN_FRAME and c.is_counted]
    ):
        text = f"On {worse[0].accession} the change is of another kind: {in_words(worse[0].consequence)}."
        remarks.append(Remark("worse in another isoform", text))
    if change.scores and Status.NOT_CACHED in [isoform.status for isoform in candidate.isoforms]:
        remarks.append(Remark("isoform unscored", "The cache lacked the score of another isoform."))
    if candidate.overlapping_gene:
        text = f"The allele also lies in {candidate.overlapping_gene}, which the VCF's fields describe."
        remarks.append(Remark("overlapping gene", text))
    return remarks
