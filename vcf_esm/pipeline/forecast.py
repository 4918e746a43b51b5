"""Before the model runs: how long it will take, and which options would shorten that."""

from collections.abc import Callable, Iterator

from vcf_esm.base.progress import log, progress_bar
from vcf_esm.pipeline.limits import COMMON, Limits
from vcf_esm.scoring.job import Job
from vcf_esm.scoring.plan import Plan, Priority
from vcf_esm.scoring.scorer import Scorer, duration

OUT_OF_TIME = (
    "--time-limit was reached before the model had done all. "
    "The scores so far are stored, and the same command goes on from them."
)
_SECONDS_WORTH_SHORTENING = 60
# An option is suggested only if it leaves less than this share of the work.
_SHARE_WORTH_SUGGESTING = 0.9


def carry_out(
    plan: Plan, scorer: Scorer, limits: Limits, deadline: float, *, dry_run: bool = False
) -> tuple[int, list[str]]:
    """Say what the model has to do and what would shorten it, and then do it.

    Returns the number of its residues, and the warnings that were given.
    """
    plan = scorer.missing(plan)
    job = scorer.job(plan)
    if not plan:
        if dry_run:
            log.info("The cache has every score that is asked for: the model need not run.")
        return 0, []
    warnings = list(scorer.hints())
    if scorer.announce(plan, job, with_time=dry_run):
        for line in _shortcuts(plan, job, scorer, limits):
            log.info(line)
    if not dry_run:
        with progress_bar("Scoring", job.residues, "residues") as bar:
            if not scorer.compute(plan, deadline, bar):
                log.warning(OUT_OF_TIME)
                warnings.append(OUT_OF_TIME)
    return job.residues, warnings


def _shortcuts(plan: Plan, job: Job, scorer: Scorer, limits: Limits) -> Iterator[str]:
    """Suggest options that would shorten the job. Each line adds one, so the last is the quickest run."""
    seconds = scorer.seconds_for(job)
    if seconds < _SECONDS_WORTH_SHORTENING:
        return
    options: dict[str, Callable[[Priority], bool]] = {}
    if plan.has_frequencies:
        options[f"--max-frequency {COMMON:g}"] = lambda priority: not priority.is_common
    elif limits.get("max_frequency") is None and plan.has_frequencies is not None:
        yield f"With population frequencies in the VCF, --max-frequency {COMMON:g} would spare most of that."
    options["--isoforms reporting"] = lambda priority: not priority.is_not_reporting

    suggested = []
    for option, is_kept in options.items():
        smaller_plan = plan.for_reasons(is_kept)
        smaller_job = scorer.job(smaller_plan)
        if smaller_job.residues < _SHARE_WORTH_SUGGESTING * job.residues:
            plan, job = smaller_plan, smaller_job
            seconds = scorer.seconds_for(job)
            suggested.append(option)
            yield f"With {' '.join(suggested)}: {job.residues:,} residues, about {duration(seconds)}."
    if scorer.precision != "int8":
        seconds_in_int8 = scorer.seconds_for(job, "int8")
        if seconds_in_int8 < _SHARE_WORTH_SUGGESTING * seconds:
            yield f"With {' '.join([*suggested, '--precision int8'])}: about {duration(seconds_in_int8)}."
    if limits.get("time_limit") is None:
        yield "--time-limit stops the model early, after the work that matters most, and writes every record."
