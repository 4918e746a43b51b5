"""The words for cautions, for the reasons to list an allele, and for the reasons to leave one out."""

from vcf_esm.base.text import counted
from vcf_esm.effects.terms import ChangeKind, Flag
from vcf_esm.family.pedigree import Family
from vcf_esm.family.quality import call_flags
from vcf_esm.knowledge.frequencies import Doubt
from vcf_esm.pipeline.limits import COMMON
from vcf_esm.prioritize.candidate import Alert, Candidate, Caution, CautionKind, Site
from vcf_esm.prioritize.results import Omission, RankedVariant, Report, Row
from vcf_esm.reference.modes import Mode
from vcf_esm.report.wording.evidence import gate_sentence
from vcf_esm.report.wording.family import Wording, call_caution, family_caution, possible_caution
from vcf_esm.vcf.genotypes import Call

_MOST_CARRIERS = 20
_FLAG_LABELS = {
    Flag.INCOMPLETE_START: "fragment",
    Flag.INCOMPLETE_END: "fragment",
    Flag.INTERNAL_STOP: "internal stop",
    Flag.DIFFERS_FROM_GENOME: "differs from genome",
    Flag.AMBIGUOUS_PLACEMENT: "ambiguous placement",
    Flag.POINTS_DISAGREE: "isoforms disagree",
    Flag.BP4_WITHHELD: "no BP4 at a junction",
    Flag.PARTIAL_EXON: "partial exon",
    Flag.SPLICE_MOTIF: "near splice site",
}
# A number in braces stands for one of the caution's details.
_FIXED: dict[CautionKind | Flag, Wording] = {
    **{flag: Wording(label, flag.meaning) for flag, label in _FLAG_LABELS.items()},
    Flag.NMD_RULES_DIFFER: Wording(
        "NMD rules differ",
        "The new stop escapes decay by the last junction of the coding region, and triggers it by the last "
        "junction of the transcript, which ClinGen's PVS1 uses.",
    ),
    Flag.SAME_CODON: Wording(
        "same codon",
        "Another SNV lies in this codon. If both are on one haplotype, the residue is another one: check "
        "the reads.",
    ),
    Flag.FRAME_MAY_BE_RESTORED: Wording(
        "frame may be restored",
        "Another indel would restore the frame before any stop, if it is real and in cis. PVS1 would then "
        "not apply: check the reads.",
    ),
    CautionKind.NEAR_SPLICE_SITE: Wording(
        "near splice site",
        "On some isoform it lies within 3 bases of a junction, and may alter splicing. No score sees that.",
    ),
    CautionKind.WORSE_IN_ANOTHER_ISOFORM: Wording(
        "worse in another isoform", "On {0} the change is of another kind: {1}."
    ),
    CautionKind.ISOFORM_UNSCORED: Wording(
        "isoform unscored", "Another isoform has no score, so the isoforms may disagree."
    ),
    CautionKind.ISOFORMS_UNKNOWN: Wording(
        "isoforms unknown",
        "A tool changed the record's ALTs after annotation, and its per-isoform entries cannot be matched to "
        "this one. Annotate the VCF again.",
    ),
    CautionKind.NO_NEW_STOP: Wording(
        "no new stop", "The new frame meets no stop before the transcript ends."
    ),
    CautionKind.CLINVAR_OF_THE_SITE: Wording(
        "ClinVar of the site",
        "The ClinVar status is given for a site with several ALTs, and may be another ALT's.",
    ),
    CautionKind.REMARK_ON_THE_NAME: Wording("check the name", "{0}"),
    CautionKind.JOINT_PHASE_UNKNOWN: Wording(
        "phase unknown", "The VCF lacks the genotypes that would say who has its alleles in cis."
    ),
    CautionKind.RECURRENT: Wording(
        "recurrent",
        "It is in {0} of the VCF's {1} other families, so it may be an artefact, or locally common.",
    ),
    CautionKind.SIMILAR_EVENT: Wording(
        "similar CNV in a relative", "A relative has {0}, which overlaps it and may be the same CNV."
    ),
    CautionKind.SAME_EVENT: Wording(
        "same event", "It changes the same exons as {0}, and the two records count as one allele."
    ),
    CautionKind.CARRIER: Wording(
        "carrier", "The gene's known diseases are recessive, and no second allele was found in it."
    ),
}
_DOUBTS = {
    Doubt.FEW_ALLELES: "Its highest frequency rests on few alleles, and so removes nothing.",
    Doubt.FAILED_SITE: "Its highest frequency is from a site that failed the survey's filters.",
    Doubt.FOUNDER_GROUP: "Its highest frequency is a founder group's, where a disease allele can be common.",
    Doubt.UNCLEAR: "The site has several ALTs, and the VCF does not say which frequency is this one's.",
}
_PANEL_WORDS = {
    Mode.DOMINANT: "monoallelic",
    Mode.RECESSIVE: "biallelic",
    Mode.X_LINKED_RECESSIVE: "X-linked",
    Mode.X_LINKED_DOMINANT: "X-linked",
    Mode.Y_LINKED: "Y-linked",
}
_OMISSIONS = {
    Omission.NON_CODING_ALT: "outside coding sequence, beside another ALT",
    Omission.NO_PROTEIN_CHANGE: "with no protein change",
    Omission.NOT_CARRIED: "that no shown sample carries",
    Omission.NOT_CALLED: "with a missing genotype and no carrier",
    Omission.OUTSIDE_PANEL: "outside the gene panel",
    Omission.NOT_ANNOTATED: "outside the genes or regions that were annotated",
    Omission.LOSS_OF_HETEROZYGOSITY: "with a loss of heterozygosity, which changes no gene",
    Omission.REPEATED: "that another record also has",
    Omission.COMMON_NON_CODING: f"outside coding sequence, with a population frequency above {COMMON:g}",
}


def of_candidate(candidate: Candidate) -> list[Wording]:
    """Word the cautions that hold whoever carries a candidate."""
    return [_wording(caution, candidate) for caution in candidate.cautions]


def of_row(row: Row) -> list[Wording]:
    """Word the carriers' weak calls, what neighbours do to the allele, and the candidate's own cautions."""
    candidate = row.candidate
    wordings = [each for call in row.carriers[:_MOST_CARRIERS] for each in _of_call(call, candidate.site)]
    wordings += [_wording(caution, candidate) for caution in row.cautions]
    return wordings + of_candidate(candidate)


def of_variant(variant: RankedVariant, family: Family | None) -> list[Wording]:
    """Word what the family shows, the proband's weak call, and the candidate's own cautions."""
    candidate = variant.candidate
    wordings = []
    if family:
        wordings += [family_caution(flag, family, variant.calls) for flag in variant.flags]
        wordings += [possible_caution(label) for label in variant.possible]
    for own_call in list(variant.calls.values())[:1]:
        wordings += _of_call(own_call, candidate.site)
    wordings += [_wording(caution, candidate) for caution in variant.cautions]
    return list(dict.fromkeys(wordings + of_candidate(candidate)))


def alert_words(candidate: Candidate) -> str:
    """Say why an allele is listed, as the end of a sentence that begins "Listed because"."""
    external = candidate.site.external
    reasons = {
        Alert.CLINVAR: "ClinVar has it as pathogenic",
        Alert.HIGH_IMPACT: f"{external.consequence_field} gives it a high impact",
        Alert.SPLICE_AI: f"SpliceAI scores it {external.splice_ai}",
        Alert.SPLICE_REGION: "it lies just beside a splice site",
        Alert.NON_CODING_GENE: "it lies in a non-coding gene that may cause disease",
        Alert.MITOCHONDRIAL: "it is mitochondrial",
        Alert.PANEL_REGION: "it covers a region of the panel",
    }
    return " and ".join(reasons[alert] for alert in candidate.alerts)


def omission_words(omission: Omission, count: int, report: Report) -> str:
    """Say how many variants were left out for one reason."""
    if omission is Omission.NON_CODING_RECORD:
        return f"{counted(count, 'record')} outside the reference's coding sequence"
    if omission is Omission.COMMON:
        return f"{counted(count, 'variant')} with a population frequency above {report.max_frequency:g}"
    return f"{counted(count, 'variant')} {_OMISSIONS[omission]}"


def _of_call(call: Call, site: Site) -> list[Wording]:
    return [call_caution(flag, call) for flag in call_flags(call, site.is_mitochondrial)]


def _wording(caution: Caution, candidate: Candidate) -> Wording:
    kind, details = caution
    if kind is CautionKind.WORSE_IN_ANOTHER_ISOFORM:
        details = details[0], _plain(details[1])
    if kind in _FIXED:
        label, text = _FIXED[kind]
        return Wording(label, text.format(*details))
    if kind is CautionKind.AGAINST_PANEL:
        words = dict.fromkeys(_PANEL_WORDS.get(Mode(mode), _plain(mode)) for mode in details)
        modes = " or ".join(sorted(words))
        return Wording(
            f"panel: {modes}", f"The panel has this gene's disease as {modes}, which this does not fit."
        )
    return _about_neighbours(caution, candidate) if details else _about_candidate(kind, candidate)


def _about_candidate(kind: CautionKind | Flag, candidate: Candidate) -> Wording:
    external, spread = candidate.site.external, candidate.spread
    match kind:
        case CautionKind.SPLICE_SITE:
            place = f"{_plain(external.splice_site)} of {external.gene or 'a gene'}"
            text = f"{external.consequence_field} places it in a {place}, on at least one transcript."
            return Wording("splice site", f"{text} No score sees that.")
        case CautionKind.SPLICE_AI:
            return Wording("SpliceAI", f"SpliceAI scores it {external.splice_ai}, so it may alter splicing.")
        case CautionKind.ISOFORM_SENSITIVE:
            text = "The isoforms' LLRs differ widely."
            if spread.min is not None and spread.max is not None:
                text = f"The LLR runs from {spread.min:.1f} to {spread.max:.1f} over the gene's isoforms."
            return Wording("isoform-sensitive", text)
        case CautionKind.OTHER_ISOFORM:
            return Wording("other isoform", _off_reporting_transcript(candidate))
        case CautionKind.OVERLAPPING_GENE:
            text = f"The allele also lies in {candidate.overlapping_gene}, which the VCF's fields describe."
            return Wording("overlapping gene", text)
        case CautionKind.DOUBTFUL_FREQUENCY:
            label = "frequency unclear" if external.frequency_doubt is Doubt.UNCLEAR else "frequency in doubt"
            return Wording(label, _DOUBTS[external.frequency_doubt])
        case CautionKind.POPULATION_HOMOZYGOTES:
            text = f"{external.homozygotes:,} people are homozygous, which speaks against a severe disease."
            return Wording("homozygotes in the population", text)
        case CautionKind.FEW_TRUNCATING:
            return Wording("few truncating variants", gate_sentence(candidate))
    raise ValueError(f"no wording for {kind}")


def _off_reporting_transcript(candidate: Candidate) -> str:
    if candidate.on_reporting:
        text = f"On the reporting transcript it is {candidate.on_reporting.dna}, outside the coding sequence."
    elif candidate.misses_reporting:
        text = "It lies outside the reporting transcript's coding sequence."
    else:
        text = "It changes no residue of the reporting transcript."
    if candidate.isoforms:
        text += f" The change shown is on {candidate.change.accession}."
    return text


def _about_neighbours(caution: Caution, candidate: Candidate) -> Wording:
    if caution.kind is CautionKind.JOINT_CHANGE:
        text = f"{' and '.join(caution.details)} make this change together, on one haplotype."
        return Wording("joint change", f"{text} The reads are those of the weaker allele.")
    joint, *others = caution.details
    partners = " and ".join(others)
    is_frameshift = candidate.change.kind is ChangeKind.FRAMESHIFT
    if caution.kind is CautionKind.PARTNER_MISSING:
        label = "frame may be restored" if is_frameshift else "same codon"
        text = f"In cis with {partners} it would be {joint}. The VCF no longer has that record."
        return Wording(label, text)
    label = "same codon"
    if is_frameshift:
        label = "frame restored"
    elif caution.kind is CautionKind.REPLACED_BY_JOINT_CHANGE:
        label = "replaced by joint change"
    return Wording(label, f"It is in cis with {partners}, which makes it {joint} and not {candidate.title}.")


def _plain(term: str) -> str:
    return term.replace("_variant", "").replace("_", " ").replace("&", ", ")
