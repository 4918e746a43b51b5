"""Filling the cache ahead of annotation, in one process or in shards."""

from collections.abc import Sequence
from typing import NamedTuple, Unpack

from vcf_esm.base.files import StrPath, refuse_overwriting
from vcf_esm.errors import CacheError, UsageError
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.pipeline.forecast import carry_out
from vcf_esm.pipeline.limits import Limits, deadline_of, files_among, refuse_limits_on_alleles
from vcf_esm.pipeline.summary import recording
from vcf_esm.pipeline.variant_table import read_proteins
from vcf_esm.reference.source import Reference
from vcf_esm.scoring.plan import Plan
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.vcf.reader import open_vcf


class Precomputed(NamedTuple):
    """What was asked for, and what the model did."""

    proteins: int
    indels: int
    residues_computed: int

    def __str__(self) -> str:
        return (
            f"For the {self.proteins:,} proteins and {self.indels:,} indels that were asked for, "
            f"the model ran on {self.residues_computed:,} residues."
        )


def precompute(
    reference: Reference | None = None,
    scorer: Scorer | None = None,
    *,
    proteins: StrPath | None = None,
    vcfs: Sequence[StrPath] = (),
    shard: tuple[int, int] = (1, 1),
    stats: StrPath | None = None,
    dry_run: bool = False,
    **limits: Unpack[Limits],
) -> Precomputed:
    """Score a FASTA's proteins, or what some VCFs need, or else every protein of the reference.

    `shard` is (I, N), with I from 1. What a shard holds does not depend on what is cached.
    """
    reference, scorer = reference or Reference(), scorer or Scorer()
    deadline = deadline_of(limits)
    given = {name for name, value in limits.items() if value not in (None, "all", [], ())}
    if not 1 <= shard[0] <= shard[1]:
        raise UsageError(f"there is no shard {shard[0]}/{shard[1]}: they count from 1/{shard[1]}")
    if scorer.cached_only:
        raise UsageError("precompute runs the model, so it cannot take --cached-only")
    if not dry_run and scorer.folders.is_read_only:
        raise CacheError(f"the cache {scorer.folders.paths[0]} is read-only: put a writable --cache first")
    if not vcfs:
        refuse_limits_on_alleles(limits, "so they need --vcf")
    if proteins is not None and (vcfs or given - {"time_limit"} or reference.is_given):
        raise UsageError("--proteins cannot be combined with a reference, --vcf, a panel or --isoforms")
    refuse_overwriting(stats, [*reference.files, *files_among(limits), proteins, *vcfs])
    with recording(scorer, stats) as summary:
        if proteins is not None:
            plan = Plan.of_proteins(read_proteins(proteins).values())
        else:
            plan, summary.warnings = _plan_on_reference(reference, scorer, vcfs, limits)
        plan = plan.shard(*shard)
        if not dry_run:
            # Even a shard with nothing to do leaves a cache that can be merged.
            scorer.store.add([])
        summary.residues_planned, warnings = carry_out(plan, scorer, limits, deadline, dry_run=dry_run)
        summary.warnings += warnings
    return Precomputed(len(plan.proteins), len(plan.indels), summary.residues_computed)


def _plan_on_reference(
    reference: Reference, scorer: Scorer, vcfs: Sequence[StrPath], limits: Limits
) -> tuple[Plan, list[str]]:
    """Plan what the VCFs need, or with none the whole panel. Returns the warnings too."""
    if not vcfs:
        annotator = Annotator(reference, scorer, None, limits)
        return annotator.plan_panel(), annotator.warnings
    with open_vcf(vcfs[0]) as reader:
        annotator = Annotator(reference.for_vcf(reader.header), scorer, None, limits)
        plan = annotator.plan(reader, ignore_cache=True)
    for vcf in vcfs[1:]:
        with open_vcf(vcf) as reader:
            annotator.plan(reader, plan, ignore_cache=True)
    return plan, annotator.warnings
