"""Print the figures of DDG in docs/accuracy.md.

python benchmarks/stability.py DATA HELD_OUT [--esmtherm CHECKPOINT] [--cache DIR]...

DATA holds protein/. HELD_OUT is the table that `vcf-esm train stability` writes.
"""

import argparse
import logging
from pathlib import Path

import numpy as np
import pandas as pd

from vcf_esm import Scorer
from vcf_esm.base.bootstrap import resample_groups
from vcf_esm.effects.notation import parse_mutant
from vcf_esm.model.esmtherm import load_esmtherm
from vcf_esm.pipeline.variant_table import ProteinVariant, read_proteins
from vcf_esm.training.esmtherm import TEST_FOLD
from vcf_esm.training.selection import fold_of

KINDS = {"Substitutions": "sub", "Deletions": "del", "Insertions": "ins", "Double mutants": "double"}
FEWEST_VARIANTS = 10


def spearman(table: pd.DataFrame, column: str) -> float:
    return table.measured.corr(table[column], method="spearman")


def rmse(table: pd.DataFrame, column: str) -> float:
    return np.sqrt(((table.measured - table[column]) ** 2).mean())


def refitted_rmse(table: pd.DataFrame, column: str) -> float:
    """After a straight line is fitted to the protein's own measurements."""
    return table.measured.std(ddof=0) * np.sqrt(1 - table.measured.corr(table[column]) ** 2)


def by_protein(table: pd.DataFrame, column: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "spearman": spearman(rows, column),
            "rmse": rmse(rows, column),
            "refitted": refitted_rmse(rows, column),
        }
        for _, rows in table.groupby("name")
    )


def show(title: str, rows: list[dict[str, object]]) -> None:
    print(f"\n{title}\n")
    for cells in [rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)]:
        texts = (
            f"{cell:z.3f}".replace("nan", "") if isinstance(cell, float) else str(cell) for cell in cells
        )
        print("| " + " | ".join(texts) + " |")


def per_protein_row(label: str, table: pd.DataFrame, columns: list[str]) -> dict[str, object]:
    table = table[table.groupby("name").measured.transform("size") >= FEWEST_VARIANTS]
    row: dict[str, object] = {"Set": label, "Proteins": table.name.nunique(), "Variants": f"{len(table):,}"}
    for column in columns:
        figures = by_protein(table, column).mean()
        row[f"{column} Spearman"] = figures.spearman
        if column != "LLR":
            row[f"{column} RMSE"] = figures.rmse
        row[f"{column} RMSE, refitted"] = figures.refitted
    return row


def read(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, sep="\t", dtype={0: str})
    return table.assign(name=table.iloc[:, 0], measured=table["ddg" if "ddg" in table else "score"])


def variants_of(table: pd.DataFrame, folder: Path) -> list[ProteinVariant]:
    proteins = read_proteins(folder / "proteins.fa.gz")
    return [ProteinVariant(proteins[row.name], parse_mutant(row.mutant)) for row in table.itertuples()]


def by_esmtherm(table: pd.DataFrame, folder: Path, checkpoint: str | None, each: int) -> pd.Series:
    """It needs a pass for each variant, so it gets a seeded sample of `each` from each protein."""
    if not checkpoint:
        return pd.Series(np.nan, table.index)
    rows = table.sample(frac=1, random_state=0).groupby("name").head(each)
    pairs = [variant.mutation.stability_pair() for variant in variants_of(rows, folder)]
    return pd.Series(load_esmtherm(checkpoint).changes(pairs), rows.index)


def scored(folder: Path, options: argparse.Namespace) -> pd.DataFrame:
    table = read(folder / "variants.tsv.gz")
    scores = Scorer(cache=options.cache).score(
        [one.mutation for one in variants_of(table, folder)], ["LLR", "DDG"]
    )
    return table.join(pd.DataFrame(scores)).assign(ESMtherm=by_esmtherm(table, folder, options.esmtherm, 150))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("held_out", type=Path)
    parser.add_argument("--esmtherm")
    parser.add_argument("--cache", action="append")
    options = parser.parse_args()
    logging.getLogger("vcf_esm").addHandler(logging.StreamHandler())
    sets = options.data / "protein"

    small = read(options.held_out)
    kinds = {label: small[small.type == kind] for label, kind in KINDS.items()}
    show("Unseen clusters", [per_protein_row(label, rows, ["DDG", "LLR"]) for label, rows in kinds.items()])
    clusters = pd.read_csv(sets / "stability_megascale/domains.tsv.gz", sep="\t", index_col=0).cluster
    domains = kinds["Substitutions"].groupby("name").apply(spearman, "DDG")
    clusters = clusters[domains.index]
    weights = resample_groups(clusters, 1000, np.random.default_rng(0))
    low, high = np.quantile(weights @ domains.to_numpy() / weights.sum(1), [0.025, 0.975])
    print(f"\nSubstitutions, 95% interval over {clusters.nunique()} clusters: {low:.3f} to {high:.3f}")
    if options.esmtherm:
        rows = []
        for label, table in kinds.items():
            tested = table[table.name.map(clusters).map(fold_of) == TEST_FOLD]
            each = 100 if label == "Substitutions" else 25
            tuned = by_esmtherm(tested, sets / "stability_megascale", options.esmtherm, each)
            shared = tested.loc[tuned.index].assign(ESMtherm=tuned)
            rows.append(per_protein_row(label, shared, ["ESMtherm", "DDG", "LLR"]))
        show("ESMtherm's test clusters", rows)

    columns = ["DDG", "LLR", "ESMtherm"]
    large = scored(sets / "stability_large_proteins", options).groupby("name")
    figures = pd.DataFrame({column: large.apply(spearman, column) for column in columns})
    figures.loc["Mean"] = figures.mean()
    show("Large proteins, Spearman", figures.reset_index().to_dict("records"))

    s669 = scored(sets / "stability_s669", options)
    rows = [
        {
            "Score": column,
            "Spearman": spearman(s669, column),
            "Pearson": s669.measured.corr(s669[column]),
            "RMSE": np.nan if column == "LLR" else rmse(s669, column),
        }
        for column in columns
    ]
    show("S669, pooled", rows)
    show("S669, by protein", [per_protein_row("S669", s669, columns[: 3 if options.esmtherm else 2])])


if __name__ == "__main__":
    main()
