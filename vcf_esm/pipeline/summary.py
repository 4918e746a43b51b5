"""What a run of `annotate` did."""

import json
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from vcf_esm.base.files import StrPath, open_output
from vcf_esm.base.text import counted
from vcf_esm.effects.terms import Flag, Status
from vcf_esm.results.types import AlleleResult, AlleleStatus
from vcf_esm.scoring.scorer import Scorer
from vcf_esm.version import __version__


@dataclass
class AlleleCounts:
    """The coding records and alleles of a part of the input."""

    records: int = 0
    by_status: Counter[str] = field(default_factory=Counter)
    unscorable_by_reason: Counter[str] = field(default_factory=Counter)
    isoform_sensitive: int = 0

    def count(self, results: list[AlleleResult]) -> None:
        """Count one record's alleles."""
        self.records += 1
        for result in results:
            self.by_status[result.status] += 1
            if result.spread.is_sensitive:
                self.isoform_sensitive += 1
            if result.status is AlleleStatus.UNSCORABLE:
                reason = result.change.status if result.change else Flag.AMBIGUOUS_PLACEMENT
                self.unscorable_by_reason[reason] += 1


@dataclass
class Summary:
    """The counts of a run, as `--stats` writes them."""

    version: str
    model: str
    records_in: int = 0
    records_out: int = 0
    coding_records: int = 0
    alleles_by_status: Counter[str] = field(default_factory=Counter)
    unscorable_by_reason: Counter[str] = field(default_factory=Counter)
    isoform_sensitive: int = 0
    records_on_unknown_contigs: dict[str, int] = field(default_factory=dict)
    residues_planned: int = 0
    residues_computed: int = 0
    seconds: float = 0
    warnings: list[str] = field(default_factory=list)

    def add(self, counts: AlleleCounts) -> None:
        self.coding_records += counts.records
        self.alleles_by_status += counts.by_status
        self.unscorable_by_reason += counts.unscorable_by_reason
        self.isoform_sensitive += counts.isoform_sensitive

    def structural_warnings(self) -> Iterator[str]:
        count = self.unscorable_by_reason[Status.NO_END]
        if count:
            yield (
                f"No usable END or SVLEN is given for {counted(count, 'structural allele')}, so what is "
                f"removed or copied is not known. See the entries with the status {Status.NO_END}."
            )

    def as_json(self) -> str:
        statuses = {status: self.alleles_by_status[status] for status in AlleleStatus}
        return json.dumps(vars(self) | {"alleles_by_status": statuses}, indent=2) + "\n"

    def __str__(self) -> str:
        lines = [f"{self.records_in:,} records in, {self.records_out:,} out; {self.coding_records:,} coding."]
        if self.coding_records:
            lines.append(f"Coding alleles: {_listed(self.alleles_by_status)}.")
            if self.unscorable_by_reason:
                lines.append(f"Unscorable: {_listed(self.unscorable_by_reason)}.")
            lines.append(f"Isoform-sensitive: {self.isoform_sensitive:,}.")
        work = "the model did not run"
        if self.residues_computed:
            work = f"{self.model} ran on {self.residues_computed:,} residues"
        return "\n".join([*lines, f"Took {self.seconds:,.1f} s; {work}."])


@contextmanager
def recording(scorer: Scorer, stats: StrPath | None) -> Iterator[Summary]:
    """Time a run, and write its summary to `stats` if the run ends well."""
    summary = Summary(__version__, scorer.model.name)
    started, before = time.monotonic(), scorer.residues_computed
    with open_output(stats) if stats else nullcontext() as stream:
        yield summary
        summary.residues_computed = scorer.residues_computed - before
        summary.seconds = round(time.monotonic() - started, 2)
        if stream:
            stream.write(summary.as_json().encode())


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
