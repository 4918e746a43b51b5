"""The options of a report, and the audit trail that records them."""

import hashlib
import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Literal, TypedDict

from vcf_esm.base.files import StrPath, is_stream
from vcf_esm.base.text import printable
from vcf_esm.errors import UsageError
from vcf_esm.pipeline.name_columns import TableLayout
from vcf_esm.prioritize.live_scores import Allowance
from vcf_esm.prioritize.results import InputFile
from vcf_esm.reference.lists import Names

DEFAULT_MAX_FREQUENCY = 0.05
DEFAULT_TOP_GENES = 50
DEFAULT_RESIDUES = 30_000


class ReportOptions(TypedDict, total=False):
    """Keywords of `shortlist` and `write_report`. Each is the option of that name; None is its default."""

    ped: StrPath | None
    """The family, as a PED file."""
    hpo: Names | None
    """The patient's HPO terms: IDs or names, or a file of them, a table by sample or a phenopacket."""
    samples: Sequence[str] | None
    """Only these samples get a shortlist."""
    genes: Names | None
    """Only these genes: a panel's file, text such as `TP53,BRCA1`, or the names."""
    transcripts: Names | None
    """The lab's reporting transcripts, for an input that is not yet annotated."""
    max_frequency: float | None
    """Commoner alleles are left out. The default is 0.05, and 1 keeps all."""
    frequency_fields: Sequence[str] | None
    """Further fields that hold a population frequency."""
    columns: Sequence[str] | None
    """Other tools' fields to show."""
    top_genes: int | Literal["all"] | None
    """The model runs for this many of each proband's leading genes."""
    all_isoforms: bool | None
    """In those genes it runs for every isoform, and not only for the one that a row shows."""
    layout: TableLayout | None
    """For a table of names: the columns and the sheet to read."""


@dataclass(frozen=True)
class Request:
    """The inputs and options of one report."""

    inputs: Sequence[StrPath]
    options: ReportOptions
    command: str = ""

    def __post_init__(self) -> None:
        unknown = self.options.keys() - ReportOptions.__optional_keys__
        if unknown:
            raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
        if not self.inputs:
            raise UsageError("give at least one VCF, or a table of names")
        top_genes = self.options.get("top_genes")
        if not (top_genes in (None, "all") or (isinstance(top_genes, int) and top_genes >= 0)):
            raise UsageError(f"--top-genes {top_genes}: give a whole number from 0, or all")

    def max_frequency(self, *, is_list: bool) -> float:
        """A lab chose every variant of its list, so by default none of those is left out."""
        given = self.options.get("max_frequency")
        if given is not None:
            return given
        return 1 if is_list else DEFAULT_MAX_FREQUENCY

    def allowance(self, *, is_list: bool, has_raw_input: bool) -> Allowance:
        """Say for how many of each shortlist's genes the model may run."""
        given = self.options.get("top_genes")
        if given == "all" or (given is None and is_list):
            return Allowance(genes=inf)
        if given is not None:
            return Allowance(genes=given)
        if not has_raw_input:
            return Allowance(genes=0)
        # Someone who asks for every isoform has chosen the longer run.
        return Allowance(DEFAULT_TOP_GENES, inf if self.options.get("all_isoforms") else DEFAULT_RESIDUES)

    def files(self) -> Iterator[tuple[str, StrPath]]:
        """List the files that are read, each with its role."""
        for path in self.inputs:
            yield "variants", path
        named = {
            "pedigree": self.options.get("ped"),
            "phenotype": self.options.get("hpo"),
            "panel": self.options.get("genes"),
            "transcripts": self.options.get("transcripts"),
        }
        for role, value in named.items():
            # Path's own method raises on a long list of names.
            if isinstance(value, str | os.PathLike) and os.path.isfile(value):  # noqa: PTH113
                yield role, value


def describe_inputs(
    request: Request, everyone: Collection[str], family: Collection[str]
) -> tuple[InputFile, ...]:
    """Name each input with its checksum."""
    described = []
    for role, path in request.files():
        checksum = ""
        if not is_stream(path):
            with Path(path).open("rb") as stream:
                checksum = hashlib.file_digest(stream, "sha256").hexdigest()
        described.append(InputFile(role, without_strangers(os.fspath(path), everyone, family), checksum))
    return tuple(described)


def without_strangers(text: str, everyone: Collection[str], family: Collection[str]) -> str:
    """Blank the names of samples outside the family, since files are often named after their samples."""
    text = printable(text)
    names = sorted((name for name in everyone if name and name in text), key=len, reverse=True)
    if not names:
        return text
    pattern = rf"(?<![^\W_])({'|'.join(map(re.escape, names))})(?![^\W_])"
    return re.sub(pattern, lambda found: found[0] if found[0] in family else "[other sample]", text)
