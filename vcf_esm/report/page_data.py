"""The parts of the page's data: the rows, their details, and what each choice of samples adds."""

from collections.abc import Iterator, Mapping

from vcf_esm.knowledge.external import HIGH
from vcf_esm.report.candidates import Candidate
from vcf_esm.report.context import Context, share_lost
from vcf_esm.report.drawings import Drawings, Json
from vcf_esm.report.evidence import Evidence, clinvar_gravity
from vcf_esm.report.pedigree import Family
from vcf_esm.report.quality import Remark
from vcf_esm.report.rows import ReportRow
from vcf_esm.report.shortlist import Shortlist
from vcf_esm.report.views import View, Views
from vcf_esm.report.wording import changes as advice
from vcf_esm.results.types import IsoformResult
from vcf_esm.vcf.genotypes import Call

ROWS_IN_PART = 2000
_SMALL_FAMILY = 8
"""With more samples, a row has only the genotypes of its carriers and their relatives."""
_FIRST_SHORTLISTS = 4
_STATUS = {True: "affected", False: "", None: "status unknown"}
_TIERS = ("", "A model would fit, but the call is weak", "No model fits")


class PageData:
    def __init__(self, views: Views, contexts: Mapping[Candidate, Context]) -> None:
        self._views, self._selection, self._contexts = views, views.selection, contexts
        self.candidates = [row.candidate for row in views.of_all.rows]
        self.samples = self._selection.with_relatives(self._selection.samples)
        self._numbers = {candidate: number for number, candidate in enumerate(self.candidates)}
        self._places = {sample: place for place, sample in enumerate(self.samples)}
        self._scores = advice.shown_scores(self._selection.run.scores)
        self._score_places = {score.name: (place, score) for place, score in enumerate(self._scores)}

    def score_settings(self) -> list[Json]:
        settings = []
        for score in self._scores:
            values = (c.change.scores[score.name] for c in self.candidates if score.name in c.change.scores)
            is_share = score.high_is_damaging and all(0 <= value <= 1 for value in values)
            is_llr = not (score.is_trained or score.is_distance or score.high_is_damaging)
            settings.append(
                {
                    "title": score.title,
                    "short": advice.short_title(score),
                    "description": score.description,
                    "digits": 2 if is_share else 1,
                    "meter": "share" if is_share else "llr" if is_llr else None,
                    "descending": score.high_is_damaging,
                    "hasRange": score.name == "LLR",
                }
            )
        return settings

    def parts(self) -> Iterator[tuple[str, Json | list[Json]]]:
        yield "rows", [self._row(candidate) for candidate in self.candidates]
        yield "view-all", self._view(self._views.of_all)
        for sample, view in self._views.of_sample.items():
            if view is not self._views.of_all:
                yield f"view-{self._places[sample]}", self._view(view)
        drawings = Drawings()
        for number, start in enumerate(range(0, len(self.candidates), ROWS_IN_PART)):
            labels: dict[tuple[object, ...], tuple[int, IsoformResult, bool]] = {}
            details = [
                self._details(c, labels, drawings) for c in self.candidates[start : start + ROWS_IN_PART]
            ]
            named = [_label(change, reports) for _, change, reports in labels.values()]
            yield f"details-{number}", {"details": details, "labels": named}
        yield "drawings", drawings.shared()

    def _values(self, change: IsoformResult) -> Json:
        places = self._score_places
        return {
            str(places[n][0]): places[n][1].field_value(v) for n, v in change.scores.items() if n in places
        }

    def _row(self, candidate: Candidate) -> Json:
        change, site, known, spread = candidate.change, candidate.site, candidate.site.known, candidate.spread
        context, calls = self._contexts.get(candidate), list(site.calls.values())
        if len(calls) > _SMALL_FAMILY:
            carriers = [c.sample for c in calls if c.may_carry and c.sample in self._selection.families]
            calls = [site.calls[name] for name in self._selection.with_relatives(carriers)]
        others = {n for one in candidate.isoforms for n in (one.accession, one.dna, one.protein)}
        alerts = [f"SpliceAI {known.splice_ai}"] if known.splice_ai and known.splice_ai >= 0.2 else []
        alerts += ["HIGH impact"] if known.impact == HIGH and not change.pvs1 else []
        return _present(
            gene=change.gene,
            locus=site[:4],
            extent=(span := site.structural) and f"{site.contig}:{span.start + 1:,}-{span.end:,}",
            id=site.id,
            transcript=change.accession,
            refseq=advice.refseq_name(change.accession),
            dna=change.dna,
            protein=change.protein,
            exons=advice.exons_in_words(change),
            isCopyNumber=change.kind in advice.COPY_NUMBER,
            otherNames=" ".join(sorted(others - {change.accession, change.dna, change.protein, ""})),
            consequence=advice.consequence_of(candidate),
            assumption=advice.assumption(change),
            alert=", ".join(alerts),
            calls=[
                [
                    self._places[c.sample],
                    c.may_carry,
                    c.zygosity,
                    _genotype(c),
                    *c[3 : 7 if site.is_mitochondrial else 6],
                ]
                for c in calls
            ],
            filter=site.filter,
            frequency=known.frequency,
            clinvar=known.clinvar,
            stars=known.stars if known.clinvar_review else None,
            gravity=clinvar_gravity(known.clinvar) if known.clinvar else None,
            calledPathogenic=known.is_called_pathogenic,
            scores=self._values(change),
            range=None if spread.min is None else (spread.min, spread.max),
            nmd=change.nmd,
            nmdDistance=change.nmd_distance,
            lost=share_lost(candidate, context),
            reason=advice.reason_unscored(candidate),
        )

    def _details(
        self,
        candidate: Candidate,
        labels: dict[tuple[object, ...], tuple[int, IsoformResult, bool]],
        drawings: Drawings,
    ) -> Json:
        if candidate not in self._contexts:
            return {"isBrief": True}
        known, shown, isoforms = candidate.site.known, candidate.change, []
        for change in sorted(candidate.isoforms, key=lambda one: (one is not shown, not one.is_counted)):
            reports = change is shown and candidate.reports
            label = labels.setdefault((change.accession, reports), (len(labels), change, reports))[0]
            protein = change.protein or change.product or advice.in_words(change.consequence)
            isoforms.append(
                [label, change.dna, protein, self._values(change), advice.status_in_words(change), change.nmd]
            )
        facts = [
            ("Frequency", known.frequency is not None and f"{known.frequency:g} ({known.frequency_field})"),
            ("ClinVar", known.clinvar and "; ".join(filter(None, [known.clinvar, known.clinvar_review]))),
            (known.consequence_field, " ".join(filter(None, [known.consequence, known.impact]))),
            ("SpliceAI", known.splice_ai is not None and f"{known.splice_ai:g}"),
        ]
        drawn = drawings.add(shown, self._contexts[candidate])
        return _present(isoforms=isoforms, facts=[fact for fact in facts if fact[1]], **drawn)

    def _view(self, view: View) -> Json:
        remarks: dict[Remark | Evidence, int] = {}

        def entry(row: ReportRow) -> list[object]:
            cautions = [remarks.setdefault(caution, len(remarks)) for caution in row.cautions]
            evidence = row.evidence and remarks.setdefault(row.evidence, len(remarks))
            more = self._inheritance(row) if row.fits else row.is_superseded and {"superseded": True}
            return [self._numbers[row.candidate], cautions, evidence, more]

        lists = {
            group: {"order": view.ranked_by[group], "rows": [entry(row) for row in rows]}
            for group, rows in view.lists.items()
        }
        unseen = len(view.probands) - _FIRST_SHORTLISTS
        return {
            "lists": lists,
            "remarks": [remark[:4] for remark in remarks],
            "shown": [self._places[name] for name in self._selection.with_relatives(view.samples)],
            "omissions": view.omissions,
            "shortlist": view.shortlist and self._shortlist(view.shortlist),
            "shortlistsOf": [str(self._places[own.samples[0]]) for own in view.probands[:_FIRST_SHORTLISTS]],
            "note": unseen > 0 and f"{unseen:,} more samples are affected: choose one in the menu above.",
        }

    def _inheritance(self, row: ReportRow) -> Json:
        """The origin and the partners are those in the first of the affected who carry it."""
        _, fit, partners = row.fits[0]
        models, open_models = (row.models, row.open_models) if row.fits[1:] else (fit.models, fit.open_models)
        places = [self._numbers[partner] for partner in partners]
        return _present(models=models, openModels=open_models, origin=fit.origin, partners=places)

    def _shortlist(self, shortlist: Shortlist) -> Json:
        family, selection = shortlist.family, self._selection
        has_frequency = bool(selection.known.frequency_fields)
        scope = (
            f"Frequency up to {selection.filters.rare_up_to:g}."
            if has_frequency
            else "The VCF has no population frequencies, so common variants are here too."
        )
        if family:
            basis = _about_the_family(
                family, is_declared=bool(selection.pedigree) and not selection.filters.ped
            )
        elif shortlist.sample:
            basis = "Unaffected, so inheritance is not read."
        else:
            basis = "With no pedigree, inheritance is not read: give --ped, or choose a sample." * bool(
                self.samples
            )
        members = family and [
            [
                self._places[p.name],
                family.role(p.name) if p is not family.proband else p.sex,
                _STATUS[p.is_affected],
            ]
            for p in family.members
        ]
        return {
            "title": f"Shortlist for {shortlist.sample}" if shortlist.sample else "Shortlist",
            "lead": f"By {'inheritance, ' * bool(family)}call quality, evidence and rarity. {scope} {basis}",
            "tiers": _TIERS if family else ("", "The call is weak"),
            "members": members,
            "genes": [
                [
                    gene.tier,
                    [self._numbers[row.candidate] for row in gene.rows],
                    ", ".join(sorted(gene.modes)).replace("x_", "X-"),
                ]
                for gene in shortlist.genes
            ],
        }


def _about_the_family(family: Family, is_declared: bool) -> str:
    if not family.relatives:
        return "With no relative in the VCF, nothing is shown to be de novo."
    return "The header's pedigree gives no phenotypes: parents count as unaffected." * is_declared


def _label(change: IsoformResult, reports: bool) -> tuple[str, str, bool]:
    roles = [advice.refseq_name(change.accession), *advice.transcript_roles(change, reports)]
    return change.accession, ", ".join(filter(None, roles)), change.is_counted


def _present(**values: object) -> Json:
    return {key: value for key, value in values.items() if value or (value == 0 and value is not False)}


def _genotype(call: Call) -> str:
    return call.genotype if call.copy_number is None else f"{call.genotype} CN {call.copy_number}".strip()
