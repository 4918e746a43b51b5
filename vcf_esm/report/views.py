"""The report of some samples. The page holds one for each sample, so its menu and `--sample` agree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from vcf_esm.base.text import counted
from vcf_esm.report.candidates import Group
from vcf_esm.report.cautions import about_joints
from vcf_esm.report.joints import is_replaced
from vcf_esm.report.rows import ReportRow, facts_of
from vcf_esm.report.selection import Selection
from vcf_esm.report.shortlist import Shortlist, make_shortlist
from vcf_esm.report.wording import changes as advice
from vcf_esm.vcf.genotypes import NO_CALL


@dataclass
class View:
    samples: list[str]
    lists: dict[Group, list[ReportRow]] = field(default_factory=dict)
    ranked_by: dict[Group, str] = field(default_factory=dict)
    omissions: list[str] = field(default_factory=list)
    shortlist: Shortlist | None = None
    probands: list["View"] = field(default_factory=list)
    """Where several samples are shown: the views of the affected, whose shortlists stand in for its own."""

    @property
    def rows(self) -> list[ReportRow]:
        return [row for rows in self.lists.values() for row in rows]

    @property
    def shortlists(self) -> list[Shortlist]:
        return [view.shortlist for view in self.probands or [self] if view.shortlist]

    def __str__(self) -> str:
        sizes = ", ".join(f"{len(rows):,} {group}" for group, rows in self.lists.items())
        left_out = [f"Left out: {omission}." for omission in self.omissions]
        return "\n".join([f"Listed: {sizes}.", *left_out, *map(str, self.shortlists[:10])])


class Views:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self._facts = list(map(facts_of, selection.candidates))
        self.of_sample = {name: self._of_one(name) for name in selection.samples}
        self.of_all = self._of_all()

    def _of_one(self, name: str) -> View:
        """Someone who is chosen alone is taken as affected, unless the pedigree says otherwise."""
        view, family = self._view([name], [name]), self.selection.families[name]
        is_affected = family.proband.is_affected is not False
        view.shortlist = make_shortlist(self.selection, view.rows, name, family if is_affected else None)
        return view

    def _of_all(self) -> View:
        selection = self.selection
        if len(selection.samples) == 1:
            return self.of_sample[selection.samples[0]]
        were_named = bool(selection.filters.samples) or None
        affected = [
            name
            for name, family in selection.families.items()
            if (were_named if family.proband.is_affected is None else family.proband.is_affected)
        ]
        view = self._view(selection.samples, affected)
        view.probands = [self.of_sample[name] for name in affected]
        if not affected:
            view.shortlist = make_shortlist(selection, view.rows, "", None)
        rows = {row.candidate: row for row in view.rows}
        for own in (row for proband in view.probands for row in proband.rows):
            rows[own.candidate].fits += own.fits
        return view

    def _view(self, samples: list[str], affected: Sequence[str]) -> View:
        selection, view = self.selection, View(samples)
        left_out = Counter(selection.left_out)
        rows: dict[Group, list[ReportRow]] = {group: [] for group in Group}
        for row in self._rows(samples, set(affected), left_out):
            rows[row.facts.group].append(row)
        for group in Group:
            view.lists[group], view.ranked_by[group] = _ranked(selection, group, rows[group])
        view.omissions = [f"{counted(count, 'variant')} {why}" for why, count in (+left_out).most_common()]
        if selection.non_coding_records:
            view.omissions.append(
                f"{counted(selection.non_coding_records, 'record')} outside the reference's coding sequence"
            )
        return view

    def _rows(self, samples: list[str], affected: set[str], left_out: Counter[str]) -> Iterator[ReportRow]:
        for candidate, facts in zip(self.selection.candidates, self._facts, strict=True):
            site = candidate.site
            carriers = [call for name in samples if (call := site.calls[name]).may_carry]
            if samples and not carriers:
                if any(site.calls[name].zygosity == NO_CALL for name in samples):
                    left_out["with a missing genotype and no carrier"] += not candidate.is_joint
                else:
                    left_out["that no shown sample carries"] += not candidate.is_joint
                continue
            replaced, is_doubtful, remarks = False, site.fails_filter, facts.cautions
            if facts.may_be_joint:
                replaced = bool(carriers) and all(is_replaced(candidate, call) for call in carriers)
                remarks = about_joints(candidate, carriers, replaced) + remarks
            if facts.doubts and carriers:
                judged = [call for call in carriers if call.sample in affected] or carriers
                weak = [facts.doubts.get(call.sample, []) for call in judged]
                remarks = [doubt for own in list(filter(None, weak))[:20] for doubt in own] + remarks
                is_doubtful |= all(weak)
            yield ReportRow(candidate, facts, carriers, remarks, replaced, is_doubtful)


def _ranked(selection: Selection, group: Group, rows: list[ReportRow]) -> tuple[list[ReportRow], str]:
    """And the order in words. A prediction ranks only if all rows have it, so none sinks for its lack."""
    scores = advice.shown_scores(selection.run.scores) if group in (Group.MISSENSE, Group.INDEL) else []
    predictions = (score for score in scores if score.is_trained and score.high_is_damaging)
    lead = next(
        (s for s in predictions if rows and all(s.name in r.candidate.change.scores for r in rows)), None
    )

    def order(row: ReportRow) -> tuple[object, ...]:
        first = -row.candidate.change.scores[lead.name] if lead else 0
        return row.is_superseded, row.facts.is_common, row.is_doubtful, first, row.facts.order

    first = f"{lead.title.lower()}, then " if lead else ""
    words = {
        Group.MISSENSE: f"{first}LLR",
        Group.INDEL: f"{first}indel score",
        Group.STOP: "strength of the evidence, then expected decay, then stop score",
        Group.OTHER_ISOFORM: "complete isoforms first, then by kind of change and score",
        Group.UNSCORED: "ClinVar pathogenic first, then by kind of change",
    }
    return sorted(rows, key=order), words[group]
