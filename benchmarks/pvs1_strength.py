"""Compare PVS1 with ClinGen's expert panels and BRCA1's saturation editing, and try rules for "critical".

python benchmarks/pvs1_strength.py DATA ENSEMBL_107.gtf.gz CACHE

DATA holds `clinical/` and `protein/human_proteome/`, and CACHE the default model's scores of the genes'
proteins (`vcf-esm precompute --proteins`). The panels' variants lie all over the genome, so each
gene is rebuilt from its MANE transcript's exons and its UniProt protein, with made-up codons and UTRs. A
frameshift's new stop comes from its published name; that of a skipped exon is only approximate, and no
splice site is taken to survive, since that depends on the real bases.
"""

import argparse
import csv
import gzip
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from vcf_esm import Scorer
from vcf_esm.acmg.pvs1 import Step, Strength, pvs1
from vcf_esm.effects.codons import NUCLEAR_CODE, THREE_LETTERS
from vcf_esm.effects.inferred import exons_skipped
from vcf_esm.effects.nmd import nmd_distances
from vcf_esm.effects.protein import ProteinChange, start_lost
from vcf_esm.effects.terms import ChangeKind
from vcf_esm.effects.transcript import Transcript
from vcf_esm.method.matrix import SCALE
from vcf_esm.model.keys import LLR

GRADES = {
    "PVS1": Strength.VERY_STRONG,
    "PVS1_Strong": Strength.STRONG,
    "PVS1_Moderate": Strength.MODERATE,
    "PVS1_Supporting": Strength.SUPPORTING,
}
CODONS = {aa: [codon for codon, own in NUCLEAR_CODE.items() if own == aa] for aa in NUCLEAR_CODE.values()}
# For a frameshift whose name does not say: 3 of 64 codons are stops.
RESIDUES_TO_STOP = 21
Row = dict[str, str]


class Case(NamedTuple):
    gene: str
    change: ProteinChange
    length: int
    llr: np.ndarray | None
    truth: str


def rows_of(path: Path) -> list[Row]:
    with gzip.open(path, "rt") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def proteins_by_gene(path: Path) -> dict[str, str]:
    with gzip.open(path, "rt") as text:
        found = re.findall(r"gene=(\S+)\n([^>]+)", text.read())
    return {gene: residues.replace("\n", "") for gene, residues in found}


def exons_by_transcript(gtf: Path, wanted: set[str]) -> dict[str, dict[str, list[tuple[int, int]]]]:
    """Exons and CDS rows, in the direction of transcription."""
    found: dict[str, dict[str, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    with gzip.open(gtf, "rt") as lines:
        for line in lines:
            if (name := line.partition('transcript_id "')[2][:15]) in wanted:
                _, _, feature, start, end, _, strand, *_ = line.split("\t")
                span = (int(start) - 1, int(end)) if strand == "+" else (-int(end), 1 - int(start))
                found[name][feature].append(span)
    return found


def rebuild(features: dict[str, list[tuple[int, int]]], protein: str, names: list[str]) -> Transcript | None:
    """None unless the protein fits the residues that the variants name. Its N-terminus may differ."""
    exons, cds = sorted(features["exon"]), sorted(features["CDS"])
    length = sum(end - start for start, end in cds) // 3
    protein = protein[-length:].rjust(length, "M")
    named = [found for name in names if (found := re.match(r"p\.([A-Z][a-z]{2})(\d+)", name))]
    fitting = sum(THREE_LETTERS.get(protein[int(each[2]) - 1 :][:1]) == each[1] for each in named)
    if not cds or fitting < 0.9 * len(named):
        return None
    draw = random.Random(0)
    *offsets, total = accumulate((end - start for start, end in exons), initial=0)
    cds_start = sum(max(0, min(end, cds[0][0]) - start) for start, end in exons)
    coding = "".join(draw.choice(CODONS.get(residue, ["GCT"])) for residue in f"{protein}*")
    filler = "".join(draw.choices("ACGT", k=total))
    cds_end = cds_start + len(coding)
    starts, ends = map(list, zip(*exons, strict=True))
    mrna = filler[:cds_start] + coding + filler[cds_end:]
    return Transcript(
        "", "", "", "protein_coding", 0, True, True, starts, ends, offsets, mrna,
        cds_start, cds_end, cds_start, protein, True, True, False, True, [],
    )  # fmt: skip


def change_of(transcript: Transcript, kind: str, dna: str, protein: str) -> ProteinChange | None:
    if kind == "start_lost":
        return start_lost(transcript, transcript.cds_start + 3)
    if kind == "splice_site" and (site := re.search(r"(?:c\.|_)(-?\d+)([+-])\d", dna)):
        base = transcript.cds_start + int(site[1]) - (int(site[1]) > 0)
        exon = int(np.searchsorted(transcript.offsets, base, "right")) - 1
        junction = base + 1 if site[2] == "+" else base
        if junction not in transcript.offsets:
            return None
        change = exons_skipped(transcript, range(exon, exon + 1), "")
        change.in_utr_intron = not transcript.cds_start < junction < transcript.cds_end
        return change
    if kind == "frameshift" and not protein and (base := re.match(r"c\.(\d+)", dna)):
        protein = f"p.Xaa{(int(base[1]) + 2) // 3}fs"
    named = re.match(r"p\.\D+(\d+)\D*(\d*)", protein)
    if kind not in ("stop_gained", "frameshift") or not named or int(named[1]) > len(transcript.protein):
        return None
    first = int(named[1]) - 1
    stop = first + int(named[2] or RESIDUES_TO_STOP) - 1 if "fs" in protein else first
    return ProteinChange(
        ChangeKind[kind.upper()],
        kind,
        nmd=nmd_distances(transcript, stop, 0, 0),
        lost=range(first, len(transcript.protein)),
    )


def read_cases(
    data: Path, gtf: Path, llr_of: Callable[[str], np.ndarray | None]
) -> tuple[list[Case], list[Case]]:
    """Those of the expert panels, and those of BRCA1."""
    graded = [row for row in rows_of(data / "clinical/clingen_pvs1.tsv.gz") if row["pvs1"] in GRADES]
    by_gene = defaultdict(list)
    for row in graded:
        if row["mane"] == "1":
            by_gene[row["gene"]].append(row)
    mane = {
        row["symbol"]: row["Ensembl_nuc"].partition(".")[0]
        for row in rows_of(data / "clinical/MANE.GRCh38.v1.5.summary.txt.gz")
        if row["MANE_status"] == "MANE Select" and row["symbol"] in by_gene
    }
    features = exons_by_transcript(gtf, set(mane.values()))
    proteins = proteins_by_gene(data / "protein/human_proteome/proteins.fa.gz")

    def cases(gene: str, variants: list[tuple[str, str, str, str]]) -> Iterator[Case]:
        transcript = rebuild(features[mane[gene]], proteins[gene], [each[2] for each in variants])
        if transcript is None:
            return
        length = len(transcript.protein)
        if (llr := llr_of(proteins[gene])) is not None:
            llr = np.vstack([np.zeros((length, 20)), llr])[-length:]
        for *names, truth in variants:
            if change := change_of(transcript, *names):
                yield Case(gene, change, length, llr, truth)

    panels = [
        case
        for gene in sorted(mane.keys() & proteins.keys())
        for case in cases(
            gene, [(r["kind"], r["hgvs_c"], r["hgvs_p"], GRADES[r["pvs1"]]) for r in by_gene[gene]]
        )
    ]
    print(
        f"{len(panels):,} of {len(graded):,} graded variants, in {len({case.gene for case in panels})} genes"
    )
    edited = [
        (
            "stop_gained" if row["consequence"] == "Nonsense" else "splice_site",
            row["hgvs_c"],
            row["mutant"] and f"p.{THREE_LETTERS[row['mutant'][0]]}{row['mutant'][1:-1]}Ter",
            row["function_class"],
        )
        for row in rows_of(data / "clinical/brca1_saturation_editing.tsv.gz")
        if row["consequence"] in ("Nonsense", "Canonical splice")
    ]
    return panels, list(cases("BRCA1", edited))


def mean_llr(llr: np.ndarray) -> np.ndarray:
    """Of each residue's 19 substitutions."""
    return llr.sum(axis=1) / 19


# From the LLR of the lost residues and of the whole protein. Higher is more critical.
MEASURES: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "lowest LLR (StopLLR)": lambda lost, _: -lost.min(),
    "mean LLR": lambda lost, _: -mean_llr(lost).mean(),
    "residues with a mean under -9": lambda lost, _: (mean_llr(lost) < -9).sum(),
    "mean LLR over the protein's": lambda lost, whole: mean_llr(lost).mean() / mean_llr(whole).mean(),
    "share of the protein's summed LLR": lambda lost, whole: lost.sum() / whole.sum(),
    "no model: share of the residues": lambda lost, whole: len(lost) / len(whole),
}


def is_open(case: Case) -> bool:
    """Whether it loses at most 10% with no decay, so that a critical region would matter."""
    return case.llr is not None and Step.UNDER_10_PERCENT in pvs1(case.change, case.length).steps


def measured(cases: list[Case], name: str) -> np.ndarray:
    return np.array([MEASURES[name](case.llr[case.change.lost], case.llr) for case in cases])


def best_cutoff(values: np.ndarray, is_raised: np.ndarray) -> float:
    """By balanced accuracy, because raising everything would win on plain accuracy."""
    return max(
        set(values), key=lambda at: (values >= at)[is_raised].mean() + (values < at)[~is_raised].mean()
    )


def auc_with_interval(values: np.ndarray, labels: np.ndarray, genes: np.ndarray) -> str:
    """The 95% interval is from resampling genes."""
    rng, rows = np.random.default_rng(0), [np.flatnonzero(genes == gene) for gene in np.unique(genes)]
    samples = (np.concatenate([rows[n] for n in rng.integers(len(rows), size=len(rows))]) for _ in range(300))
    low, high = np.percentile([roc_auc_score(labels[at], values[at]) for at in samples], [2.5, 97.5])
    return f"{roc_auc_score(labels, values):.2f} ({low:.2f} to {high:.2f})"


def cross_table(title: str, truths: list[str], calls: list[Strength]) -> None:
    counts = Counter(zip(truths, calls, strict=True))
    print(f"\n| {title} | " + " | ".join(strength.meaning for strength in Strength) + " |")
    print("|---|" + "--:|" * len(Strength))
    for truth in sorted(set(truths), key=[*Strength, "LOF", "INT", "FUNC"].index):
        print(f"| {truth} | " + " | ".join(str(counts[truth, strength]) for strength in Strength) + " |")


def by_class(cases: list[Case], calls: list[Strength]) -> str:
    pairs = [(case.truth, call) for case, call in zip(cases, calls, strict=True)]
    shares = [
        np.mean([call == grade for truth, call in pairs if truth == grade]) for grade in GRADES.values()
    ]
    lowered = np.mean(
        [call != Strength.VERY_STRONG for truth, call in pairs if truth != Strength.VERY_STRONG]
    )
    return " | ".join(f"{share:.1%}" for share in [*shares, np.mean(shares), lowered])


def cached_llr(scorer: Scorer, protein: str) -> np.ndarray | None:
    found = scorer.matrices.find(LLR, protein, 0, len(protein))
    return None if found is None else found.values / SCALE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "gtf", "cache"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    scorer = Scorer(cache=arguments.cache, precision="int8", cached_only=True)
    panels, brca1 = read_cases(arguments.data, arguments.gtf, partial(cached_llr, scorer))
    by_length = [pvs1(case.change, case.length).strength for case in panels]
    cross_table("Panels, by the tree", [case.truth for case in panels], by_length)
    cross_table("BRCA1", [c.truth for c in brca1], [pvs1(c.change, c.length).strength for c in brca1])

    places = [place for place, case in enumerate(panels) if is_open(case)]
    cases, edited = [panels[place] for place in places], list(filter(is_open, brca1))
    genes = np.array([case.gene for case in cases])
    is_raised = np.array([case.truth in (Strength.STRONG, Strength.VERY_STRONG) for case in cases])
    is_lof = np.array([case.truth == "LOF" for case in edited])
    print(f"\n{len(cases)} variants in {len(set(genes))} genes lose at most 10% with no decay.", end=" ")
    print(f"The panels put {is_raised.sum()} above moderate. Each gene is judged by the others' cut-off.")
    print(f"BRCA1 has {len(edited)} such variants, of which {is_lof.sum()} lose function.\n")
    print("| Critical by | AUC | Very strong | Strong | Moderate | Supporting | Mean | Lowered | BRCA1 AUC |")
    print("|---|---|" + "--:|" * 7)
    print(f"| always very strong | | {by_class(panels, [Strength.VERY_STRONG] * len(panels))} | |")
    print(f"| nothing: length alone | | {by_class(panels, by_length)} | |")
    for name in MEASURES:
        values, calls = measured(cases, name), list(by_length)
        cutoffs = {gene: best_cutoff(values[genes != gene], is_raised[genes != gene]) for gene in set(genes)}
        for place, value, gene in zip(places, values, genes, strict=True):
            calls[place] = Strength.STRONG if value >= cutoffs[gene] else Strength.MODERATE
        in_brca1 = f"{roc_auc_score(is_lof, measured(edited, name)):.2f}" if edited else ""
        auc = auc_with_interval(values, is_raised, genes)
        print(f"| {name} | {auc} | {by_class(panels, calls)} | {in_brca1} |")


if __name__ == "__main__":
    main()
