"""The entries of a batch's simple SNVs, with their scores and statuses."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vcf_esm.acmg.pvs1 import is_large_loss
from vcf_esm.base.arrays import Bools, Floats, Ints, map_distinct, scattered
from vcf_esm.effects.nmd import NmdDistances, nmd_distances, triggers_decay
from vcf_esm.effects.placement import Effect
from vcf_esm.effects.protein import nonsense
from vcf_esm.effects.terms import ChangeKind, Flag, Status
from vcf_esm.method.matrix import MAX_PROTEIN_LENGTH
from vcf_esm.method.mutation import Mutation
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.cached_scores import valid_points
from vcf_esm.pipeline.entry import isoform_result, new_entry
from vcf_esm.pipeline.snvs.batch import PlacedSnvs
from vcf_esm.results.column_summary import STATUSES, EntryFacts, StopColumns
from vcf_esm.results.summarize import Rules
from vcf_esm.scoring.missense import read_missense
from vcf_esm.scoring.table import POINTS, ScoreReader


class SnvEntries:
    """A row for each entry: what `new_entry` and `fill_scores` would make."""

    def __init__(self, annotator: Annotator, placed: PlacedSnvs, is_chosen: Bools) -> None:
        self._placed = placed
        self.is_among_placed = is_chosen[placed.effects.snv]
        """Which rows of `placed.effects` these are."""
        self.effects = effects = placed.effects.where(self.is_among_placed)
        self.snvs = np.flatnonzero(is_chosen)
        self.owner = (np.cumsum(is_chosen) - 1)[effects.snv]
        """Each entry's place in `snvs`."""
        self.first_isoform = effects.transcript[effects.snv.searchsorted(self.snvs)]

        genes = placed.gene_numbers[placed.gene_of_isoform[self.first_isoform]]
        self._is_requested = annotator.mapper.selection.are_requested(genes, placed.snvs.loci[self.snvs])
        is_isoform_requested = np.array([isoform.is_requested for isoform in placed.isoforms])
        is_wanted = self._is_requested[self.owner] & is_isoform_requested[effects.transcript]

        numbers: dict[str, int] = {}
        protein_of_isoform = [
            numbers.setdefault(one.transcript.protein, len(numbers)) for one in placed.isoforms
        ]
        self._proteins = list(numbers)
        self._protein = np.array(protein_of_isoform)[effects.transcript]
        self._site = self._protein * MAX_PROTEIN_LENGTH + effects.residue
        self._score_missense(annotator.scores, is_wanted & effects.is_missense)
        self._score_nonsense(annotator.scores, is_wanted & effects.is_nonsense)
        self.stops = self._grade_nonsense(annotator.rules)

        has_score = ~np.isnan(self.scores["LLR"]) | ~np.isnan(self.scores["StopLLR"])
        self.status = np.full(len(is_wanted), STATUSES.index(Status.SCORED))
        self.status[~has_score] = STATUSES.index(Status.NOT_CACHED)
        self.status[~is_wanted] = STATUSES.index(Status.NOT_REQUESTED)
        self.status[effects.added == effects.removed] = STATUSES.index(Status.SYNONYMOUS)
        self.is_incomplete |= self.status == STATUSES.index(Status.NOT_CACHED)

    def facts(self, has_noncoding: Bools) -> EntryFacts:
        isoform = self.effects.transcript
        is_counted = np.array([one.is_counted for one in self._placed.isoforms])
        return EntryFacts(
            snv=self.owner,
            status=self.status,
            has_role=self._placed.has_role[isoform],
            is_counted=is_counted[isoform] & self.effects.is_missense,
            site=self._site,
            scores=self.scores,
            stops=self.stops,
            is_requested=self._is_requested,
            has_noncoding=has_noncoding,
        )

    def _score_missense(self, reader: ScoreReader, is_read: Bools) -> None:
        effects = self.effects
        found = read_missense(
            reader, self._proteins, self._protein[is_read], effects.residue[is_read], effects.added[is_read]
        )
        self.is_aligned = scattered(found.is_aligned, is_read, False)
        self.is_incomplete: Bools = scattered(found.is_incomplete, is_read, False)
        # An entry without an LLR is not scored at all.
        lacks_llr = np.isnan(found.scores["LLR"])
        self.scores: dict[str, Floats] = {}
        for name, scores in found.scores.items():
            self.scores[name] = scattered(np.where(lacks_llr, np.nan, scores), is_read, np.nan)

        self.withholds_bp4 = np.zeros(len(is_read), bool)
        if POINTS in self.scores:
            is_mitochondrial = self._placed.table.is_mitochondrial[effects.transcript]
            points = valid_points(self.scores[POINTS], is_mitochondrial, effects.near_junction)
            self.scores[POINTS], self.withholds_bp4 = points

    def _score_nonsense(self, reader: ScoreReader, is_read: Bools) -> None:
        def score_at(site: int) -> float | None:
            number, residue = divmod(site, MAX_PROTEIN_LENGTH)
            protein = self._proteins[number]
            scores, _ = reader.read(Mutation(ChangeKind.STOP_GAINED, protein, lost=(residue, len(protein))))
            return scores.get("StopLLR")

        self.scores["StopLLR"] = scattered(
            map_distinct(score_at, self._site[is_read], float), is_read, np.nan
        )

    def _grade_nonsense(self, rules: Rules) -> StopColumns:
        """Work out NMD and PVS1 of the nonsense entries.

        Those on the same side of each rule's limit fare alike, so the general code grades one of each sort.
        """
        isoforms, is_nonsense = self._placed.isoforms, self.effects.is_nonsense
        isoform, residue = self.effects.transcript[is_nonsense], self.effects.residue[is_nonsense]
        length = self._placed.table.protein_lengths[isoform]
        has_call, to_coding, to_last = self._nmd_distances(isoform, residue)
        sides = [
            has_call,
            triggers_decay(to_coding),
            triggers_decay(to_last),
            is_large_loss(length - residue, length),
        ]
        _, examples, sort = np.unique(np.packbits(sides, axis=0)[0], return_index=True, return_inverse=True)

        graded = []
        for row in examples.tolist():
            example = isoforms[isoform[row]]
            effect = Effect(nonsense(example.transcript, residue.item(row)))
            graded.append(isoform_result(new_entry(example, effect, requested=False), rules))

        def column(values: list[str]) -> NDArray[Any]:
            return scattered(np.array(values, bytes)[sort], is_nonsense, b"")

        rules_differ = np.array([Flag.NMD_RULES_DIFFER in one.flags for one in graded], bool)
        share_lost = map_distinct(partial(round, ndigits=3), (length - residue) / length, float)
        return StopColumns(
            nmd=column([one.nmd for one in graded]),
            allele_nmd=column([rules.nmd_call(one) for one in graded]),
            nmd_distance=scattered(
                to_last if rules.nmd_rule == "transcript" else to_coding, is_nonsense, np.nan
            ),
            rules_differ=scattered(rules_differ[sort], is_nonsense, False),
            lost=scattered(share_lost, is_nonsense, np.nan),
            pvs1=column([one.pvs1 for one in graded]),
            pvs1_steps=column(["&".join(one.pvs1_steps) for one in graded]),
        )

    def _nmd_distances(self, isoform: Ints, residue: Ints) -> tuple[Bools, Floats, Floats]:
        """Say whether each new stop gets an NMD call, and give its distances by the two rules."""

        def at_first_residue(place: int) -> tuple[bool, int | None, int | None]:
            found = nmd_distances(self._placed.isoforms[place].transcript, stop_index=0, exon=0, growth=0)
            distances = found or NmdDistances(None, None)
            return found is not None, distances.coding, distances.transcript

        has_call, to_coding, to_last = map_distinct(at_first_residue, isoform, float).reshape(-1, 3).T
        return has_call == 1, to_coding - 3 * residue, to_last - 3 * residue
