"""The page's data about one proband: the ranking, and what the family and the phenotype say of each row."""

from collections.abc import Mapping

from vcf_esm.family.pedigree import Family, Person
from vcf_esm.family.quality import CallFlag
from vcf_esm.family.results import FamilyFlag, Segregation, Verdict
from vcf_esm.prioritize.candidate import Candidate
from vcf_esm.prioritize.results import RankedGene, RankedVariant, Report, Shortlist
from vcf_esm.report.page_rows import Json, Wordings, call_data, without_empty
from vcf_esm.report.wording import cautions, overview
from vcf_esm.report.wording.evidence import disease_modes_in_words, mode_words, score_parts
from vcf_esm.report.wording.family import family_caution, inheritance_words

_STATUS = {True: "affected", False: "unaffected", None: "status unknown"}
_VERDICTS = {Verdict.FIRM: "fits", Verdict.POSSIBLE: "may fit", Verdict.DOES_NOT_FIT: "does not fit"}


class ShortlistData:
    """Describes one shortlist. It names rows by their place among the report's rows."""

    def __init__(
        self, shortlist: Shortlist, row_numbers: Mapping[Candidate, int], rows_have_all_calls: bool
    ) -> None:
        self._shortlist = shortlist
        self._family = shortlist.family
        self._row_numbers = row_numbers
        self._rows_have_all_calls = rows_have_all_calls
        self._wordings = Wordings()
        self._matches: dict[str, list[Json]] = {}

    def as_json(self, report: Report) -> Json:
        shortlist, family = self._shortlist, self._family
        members = []
        if family:
            members = [_member(person, family) for person in family.members]
        genes = [self._gene(gene) for gene in shortlist.genes]
        return {
            "title": overview.shortlist_title(shortlist),
            "proband": shortlist.proband,
            "basis": _basis(shortlist, report),
            "members": members,
            "terms": [vars(term) for term in shortlist.terms],
            "checks": overview.checks_in_brief(shortlist),
            "genes": genes,
            "matches": self._matches,
            "wordings": self._wordings.as_json(),
        }

    def _gene(self, gene: RankedGene) -> Json:
        data = {"rank": gene.rank, "findings": [self._finding(variant) for variant in gene.variants]}
        if gene.panel_modes:
            data["panelModes"] = disease_modes_in_words(gene.panel_modes)
        return data

    def _finding(self, variant: RankedVariant) -> Json:
        """Describe what holds of a row for this proband."""
        site = variant.candidate.site
        data = {
            "row": self._row_numbers[variant.candidate],
            "score": round(variant.score, 2),
            "parts": [
                {"wording": self._wordings.number((title, text)), "points": round(points, 2)}
                for title, points, text in score_parts(variant)
            ],
            "cautions": self._wordings.numbers(cautions.of_variant(variant, self._family)),
            "firm": [inheritance_words(label) for label in variant.inheritance],
            "possible": [inheritance_words(label) for label in variant.possible],
            "origin": variant.origin,
            "isCarrier": variant.is_carrier,
            "partners": [self._row_numbers[partner] for partner in variant.partners],
        }
        if variant.candidate.list_row:
            data["direction"] = overview.direction_of(variant)
            data["ownEvidence"] = overview.own_evidence(variant)
        if variant.paired_with:
            data["pairedWith"] = self._row_numbers[variant.paired_with]
        if variant.segregation and self._family:
            segregations = (variant.segregation, *variant.other_modes)
            data["modes"] = [self._mode(each, variant, self._family) for each in segregations]
        if not self._rows_have_all_calls or not variant.calls.items() <= site.calls.items():
            data["calls"] = [call_data(call, site) for call in variant.calls.values()]
        if variant.disease:
            data["disease"] = variant.disease.id
            self._add_matches(variant.disease.id, variant)
        return without_empty(data)

    def _mode(self, segregation: Segregation, variant: RankedVariant, family: Family) -> Json:
        reasons = []
        for flag in segregation.flags:
            is_about_reads = isinstance(flag.kind, CallFlag) or flag.kind is FamilyFlag.MOSAIC_PARENT
            label, text = family_caution(flag, family, variant.calls)
            if segregation.trans is not None and is_about_reads and flag not in variant.flags:
                # The sentence would give this allele's reads for those of the other.
                text = f"The other allele has a caution: {label}."
            reasons.append((label, text))
        return {
            "wording": self._wordings.number((mode_words(segregation.mode), _VERDICTS[segregation.verdict])),
            "fit": round(segregation.fit, 4),
            "reasons": self._wordings.numbers(reasons),
        }

    def _add_matches(self, disease_id: str, variant: RankedVariant) -> None:
        if variant.matches and disease_id not in self._matches:
            self._matches[disease_id] = [
                {"term": match.term.name, "kind": match.kind, "through": match.through and match.through.name}
                for match in variant.matches
            ]


def _member(person: Person, family: Family) -> Json:
    return {
        "sample": person.name,
        "role": family.role(person.name),
        "sex": person.sex,
        "status": _STATUS[person.is_affected],
    }


def _basis(shortlist: Shortlist, report: Report) -> str:
    """Say what the ranking could not use."""
    sentences = []
    family = shortlist.family
    if not shortlist.terms and not report.list_columns:
        sentences.append("No phenotype was given: add --hpo.")
    if family is None and shortlist.proband:
        sentences.append("This sample is unaffected, so inheritance is not read.")
    elif family and not family.relatives:
        sentences.append("With no relative's calls, nothing is shown to be de novo.")
    elif family and report.is_status_assumed:
        sentences.append("No PED file says who is affected, so the parents count as unaffected.")
    return " ".join(sentences)
