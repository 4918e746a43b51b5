"""The words for a family: labels of inheritance, cautions about calls and relatives, and sample checks."""

from collections.abc import Mapping
from typing import NamedTuple

from vcf_esm.family.pedigree import Family
from vcf_esm.family.quality import CallFlag
from vcf_esm.family.results import CheckKind, FamilyFlag, Flag, Inheritance, Measure, Outcome, SampleCheck
from vcf_esm.vcf.genotypes import Call


class Wording(NamedTuple):
    label: str
    """A few words, for a table's cell."""
    text: str


# In these, {who} is `father`, `mother` or a sample's name, {name} is the sample's name, and {relative}
# adds what they are to the proband.
_CALLS = {
    CallFlag.NO_CALL: Wording("no call", "{name} has no genotype here, and may carry it."),
    CallFlag.NO_RECORD: Wording(
        "no record", "The VCF of {name} has no record here. It may be absent, or the site may not be covered."
    ),
    CallFlag.FAILED_FILTER: Wording(
        "failed sample filter", "The call in {name} failed its filter ({filter})."
    ),
    CallFlag.LOW_ALLELE_BALANCE: Wording(
        "low allele balance",
        "In {name}, {share} of the reads show it, which is few for a {zygosity} call. "
        "It may be an artefact, or mosaic.",
    ),
    CallFlag.LOW_DEPTH: Wording("low depth", "The call in {name} rests on {depth} reads."),
    CallFlag.ALT_READS: Wording(
        "ALT reads",
        "{name} is called without it, yet {alt_reads} reads ({share}) show it. "
        "That may be a missed call, mosaicism or noise.",
    ),
    CallFlag.LOW_QUALITY: Wording("low quality", "The call in {name} has a quality of only {quality}."),
}
_THIN_COVERAGE = Wording(
    "thin coverage", "{name} has a depth of {depth} here, so an allele may have been missed."
)
_FAMILY = {
    FamilyFlag.NO_READS: Wording(
        "no reads in {who}",
        "{name} is called without it, but the VCF gives no reads or quality for that call.",
    ),
    FamilyFlag.FAILED_CHECK: Wording(
        "failed check in {who}", "The sample {name} failed a check, so its calls are not used."
    ),
    FamilyFlag.MOSAIC_PARENT: Wording(
        "mosaic {who}",
        "In {name}, {share} of the reads show it. The {who} may be mosaic, and so pass it on unaffected.",
    ),
    FamilyFlag.NOT_SEQUENCED: Wording(
        "parent not sequenced", "It may come from a parent who was not sequenced."
    ),
    FamilyFlag.NOT_IN_AFFECTED: Wording(
        "not in affected {who}", "{relative} is affected too, and has no copy of it."
    ),
    FamilyFlag.HET_IN_AFFECTED: Wording(
        "het in affected {who}", "{relative} is affected too, and has only one copy of it."
    ),
    FamilyFlag.HALF_OF_PAIR_IN_AFFECTED: Wording(
        "half of the pair in affected {who}",
        "{relative} is affected too, and has only one of the pair.",
    ),
    FamilyFlag.ALSO_IN_UNAFFECTED: Wording(
        "also in unaffected {who}", "{relative} has it too, and is unaffected."
    ),
    FamilyFlag.HOMOZYGOUS_IN_UNAFFECTED: Wording(
        "homozygous in unaffected {who}",
        "{relative} is homozygous for one of the pair, and is unaffected. "
        "That allele is harmless, or too mild to cause disease by itself.",
    ),
    FamilyFlag.HOMOPLASMIC_IN_MOTHER: Wording(
        "homoplasmic in mother", "{name} is not known to be affected, and has it in nearly all copies."
    ),
    FamilyFlag.SHARED_DE_NOVO: Wording(
        "mosaic parent",
        "No parent is called with it, yet {relative} has it too. "
        "A parent may be mosaic, or it may be an artefact.",
    ),
    FamilyFlag.MENDELIAN_ERROR: Wording(
        "Mendelian error",
        "The parents' genotypes cannot give that of {name}. "
        "Consider a deletion or uniparental disomy, a wrong call, or a wrong pedigree.",
    ),
    FamilyFlag.READS_IN_BOTH_PARENTS: Wording(
        "reads in both parents", "A few reads show it in both parents, which suggests an artefact."
    ),
    FamilyFlag.OPPOSITE_DELETION: Wording(
        "opposite a deletion", "It is called on both copies, but a deletion has removed the other copy here."
    ),
    FamilyFlag.HET_ON_MALE_X: Wording(
        "het on a male's X",
        "A male has one X here, yet the call is heterozygous: an artefact, mosaicism or a second X.",
    ),
    FamilyFlag.SEX_UNKNOWN: Wording(
        "sex unknown", "The pedigree gives {name} no sex. The call is read as a male's."
    ),
    FamilyFlag.COPIES_UNKNOWN: Wording(
        "copies unknown", "The call in {name} does not say how many copies carry it."
    ),
    FamilyFlag.CARRIER: Wording("carrier", "{name} has it on one copy only, which makes a carrier."),
    FamilyFlag.SILENT_COPY: Wording(
        "on the silent copy", "The gene is imprinted, and this lies on the copy that is not expressed."
    ),
    FamilyFlag.ORIGIN_UNKNOWN: Wording(
        "origin unknown", "The gene is imprinted, and the calls do not show which parent's copy this is."
    ),
    FamilyFlag.PHASE_UNKNOWN: Wording(
        "phase unknown",
        "The calls do not prove that the two lie on different copies. "
        "Testing both parents, or longer reads, would tell cis from trans.",
    ),
    FamilyFlag.IN_CIS: Wording("in cis", "The two lie on the same copy of the gene."),
    FamilyFlag.READS_IN_CIS: Wording(
        "reads in cis",
        "The parents' calls put the two on different copies, but the reads of {name} put them on one.",
    ),
}
_PROBANDS_SEX_FAILED = Wording("failed check", "The calls of {name} do not match the sex in the pedigree.")
_WHY_POSSIBLE = {
    Inheritance.DE_NOVO: "It may be de novo, but the calls do not prove that no parent has it.",
    Inheritance.COMPOUND_HET: "It may be compound heterozygous, but the calls do not prove that.",
}
_MEASURES = {
    Measure.OPPOSITE_HOMOZYGOTES: (
        "there are {measure:.3f} opposite homozygotes for each of {sites:,} heterozygous calls, "
        "and a parent and child have under 0.01"
    ),
    Measure.MISSING_HOMOZYGOTES: "of {sites:,} homozygous calls in one, the other lacks {measure:.1%}",
    Measure.SHARED_VARIANTS: "they share {measure:.0%} of {sites:,} variants, and should share half or more",
    Measure.SAME_GENOTYPES: "{measure:.0%} of {sites:,} genotypes are the same",
    Measure.HETEROZYGOUS_X: "{measure:.0%} of {sites:,} calls on X are heterozygous",
}


def inheritance_words(inheritance: Inheritance) -> str:
    if inheritance is Inheritance.X_LINKED:
        return "X-linked"
    return inheritance.replace("_", " ")


def possible_label(inheritance: Inheritance) -> str:
    return f"possible {inheritance_words(inheritance)}"


def possible_caution(inheritance: Inheritance) -> Wording:
    """Word a label that is not firm. The hit's flags say why."""
    text = f"It may be {inheritance_words(inheritance)}, but the calls do not prove that."
    return Wording(possible_label(inheritance), _WHY_POSSIBLE.get(inheritance, text))


def call_caution(flag: CallFlag, call: Call) -> Wording:
    """Word a doubt about a carrier's own call."""
    label, text = _CALLS[flag]
    return Wording(label, text.format(name=call.sample, **_numbers(call)))


def family_caution(flag: Flag, family: Family, calls: Mapping[str, Call]) -> Wording:
    """Word a flag of a hit or a hypothesis. `calls` are those of the hit that the flag came from."""
    kind, name = flag
    if isinstance(kind, CallFlag):
        label, text = _THIN_COVERAGE if kind is CallFlag.LOW_DEPTH else _CALLS[kind]
        label += " in {who}"
    elif kind is FamilyFlag.FAILED_CHECK and name == family.proband.name:
        label, text = _PROBANDS_SEX_FAILED
    else:
        label, text = _FAMILY[kind]
    values = {"name": name, "who": family.short_name(name)}
    if name in family.people:
        role = family.role(name)
        values["relative"] = name if role in (name.lower(), "relative") else f"{name}, the {role},"
    if name in calls:
        values |= _numbers(calls[name])
    return Wording(label.format_map(values), text.format_map(values))


def check_sentence(check: SampleCheck, family: Family) -> str:
    """Say what a check of the samples found."""
    question, yes, no = _check_phrases(check, family)
    if check.outcome is Outcome.NOT_CHECKED or check.measure is None:
        return f"Not checked, for want of informative sites: whether {question}."
    evidence = _MEASURES[check.method].format(measure=check.measure, sites=check.sites)
    if check.outcome is Outcome.PASSED:
        return f"{yes}: {evidence}."
    advice = "No label that rests on this is firm. Check for a swapped sample or a wrong pedigree."
    return f"{no}: {evidence}. {advice}"


def _check_phrases(check: SampleCheck, family: Family) -> tuple[str, str, str]:
    """Give what was asked, and how to say that it passed and that it failed."""
    if check.kind is CheckKind.PARENTAGE:
        child, parent = check.samples
        role = "father" if family.people[child].father == parent else "mother"
        relation = f"the {role} of {child}"
        return (
            f"{parent} is {relation}",
            f"{parent} fits as {relation}",
            f"{parent} does not fit as {relation}",
        )
    if check.kind is CheckKind.DUPLICATE:
        both = " and ".join(check.samples)
        different = f"{both} are different people"
        return different, different, f"{both} look like one person, or identical twins"
    (name,) = check.samples
    sex = family.people[name].sex
    return (
        f"{name} is {sex}",
        f"{name} fits as {sex}",
        f"{name} is {sex} in the pedigree, but not by the calls",
    )


def _numbers(call: Call) -> dict[str, str]:
    return {
        "zygosity": call.zygosity,
        "depth": str(call.depth),
        "alt_reads": str(call.alt_reads),
        "share": f"{call.fraction or 0:.0%}",
        "quality": str(call.quality),
        "filter": call.failed_filter,
    }
