"""Write the figures of docs/accuracy.md, between its markers. The page says how each subset is chosen.

python benchmarks/accuracy.py DATA [--cache DIR]... [--cached-only | --residues N]

DATA holds protein/ and genomic/. Scores go to the cache as they are made, so a stopped run resumes.
"""

import argparse
import logging
import random
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from vcf_esm import Reference, Scorer, export
from vcf_esm.base.bootstrap import resample_groups
from vcf_esm.base.files import open_output
from vcf_esm.base.progress import log
from vcf_esm.effects.notation import parse_mutant
from vcf_esm.evaluate import Settings
from vcf_esm.evaluate.statistics import ROC_AUC, Estimate, Sample, mean_of, with_interval
from vcf_esm.method.indel import IndelPair, indel_pair
from vcf_esm.method.tiling import WINDOW, windows
from vcf_esm.model.keys import PLL
from vcf_esm.pipeline.variant_table import ProteinVariant, read_proteins
from vcf_esm.scoring.plan import Plan
from vcf_esm.training.selection import is_test, within
from vcf_esm.vcf.reader import open_vcf
from vcf_esm.vcf.record import Record

PAGE = Path(__file__).parent.parent / "docs/accuracy.md"
EACH_SCAN = Path(__file__).with_name("accuracy_scans.md")
SETTINGS = Settings()
LONGEST_DMS_PROTEIN = 660
ISOFORM_GENES, MOST_RESIDUES_OF_A_GENE = 30, 3000


class Bench:
    """The data sets and their scores. Only `compute` runs the model."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.cached = Scorer(cache=options.cache, cached_only=True)

    def published(self, name: str) -> pd.DataFrame:
        path = self.options.data / f"protein/published_results/brandes2023_{name}.tsv.gz"
        return pd.read_csv(path, sep="\t", index_col=0)

    def variants(self, name: str) -> pd.DataFrame:
        folder = self.options.data / "protein" / name
        table = pd.read_csv(folder / "variants.tsv.gz", sep="\t", keep_default_na=False, na_values=[""])
        names = table.iloc[:, 0]
        genes = table.gene.mask(table.gene == "-").fillna(names) if "gene" in table else names
        return table.assign(gene=genes, protein=names.map(read_proteins(folder / "proteins.fa.gz")))

    def compute(self, proteins: Iterable[str] = (), pairs: Iterable[IndelPair] = ()) -> None:
        """A protein that has its LLRs is not run again for the sake of a head."""
        if not self.options.cached_only:
            lacking = Plan.of_proteins(protein for protein in proteins if self.cached.matrix(protein) is None)
            lacking.add(pair for pair in pairs if self.cached.matrices.find_pair(PLL, pair) is None)
            Scorer(cache=self.options.cache).compute(lacking)
            self.cached = Scorer(cache=self.options.cache, cached_only=True)

    def drawn(self, items: Iterable, sequences_of) -> list:
        """As many random items as fit in --residues."""
        order = sorted(set(items))
        random.Random(0).shuffle(order)
        return list(within(self.options.residues, ((item, sequences_of(item)) for item in order)))

    def scored(self, table: pd.DataFrame, column: str) -> pd.DataFrame:
        """The rows that the cache has this score for."""
        table = table[
            table.protein.isin({p for p in set(table.protein) if self.cached.matrix(p) is not None})
        ]
        variants = [ProteinVariant(row.protein, parse_mutant(row.mutant)) for row in table.itertuples()]
        values = [
            found.get(column, np.nan)
            for found in self.cached.score([one.mutation for one in variants], [column])
        ]
        return table.assign(**{column: values}).dropna(subset=column)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(format, cells)) + " |" for cells in lines)


def labelled(table: pd.DataFrame) -> Sample:
    sample = Sample(table.label.to_numpy(float), table.gene.to_numpy(str), False, SETTINGS)
    if not sample.is_measurable:
        raise SystemExit("The cache has too few scores: run without --cached-only, and with --residues.")
    return sample


def size(table: pd.DataFrame) -> str:
    pathogenic = int(table.label.sum())
    return (
        f"{pathogenic:,} pathogenic and {len(table) - pathogenic:,} benign in {table.gene.nunique():,} genes"
    )


def gene_mean(sample: Sample, scores: np.ndarray) -> Estimate:
    figures = sample.by_gene(scores, intervals=False)
    return mean_of(np.array([figure.estimate.value for figure in figures]), SETTINGS)


def gap(table: pd.DataFrame, first: pd.Series, second: pd.Series) -> str:
    difference = labelled(table).difference(first[table.index].to_numpy(), second[table.index].to_numpy())[2]
    return f"{difference:+z.3f}"


def auc(table: pd.DataFrame, scores: pd.Series) -> Estimate:
    return labelled(table).figures(scores[table.index].to_numpy(float))[ROC_AUC]


def missense(bench: Bench) -> str:
    whole = bench.variants("clinvar_missense")
    bench.compute(bench.drawn(whole.protein, windows))
    cached = bench.scored(whole, "LLR")
    scores = {"`ESM_LLR`": -cached.LLR, "AlphaMissense": whole.alphamissense, "REVEL": whole.revel}
    ours, alphamissense, _ = scores
    subsets = {
        "Scored": (cached, [ours, alphamissense]),
        "Scored, test genes": (cached[cached.gene.map(is_test)], [ours, alphamissense]),
        "Scored, with REVEL": (cached.dropna(subset="revel"), list(scores)),
        "Whole table": (whole, [alphamissense]),
    }
    rows, sizes = [], []
    for subset, (table, names) in subsets.items():
        if subset != "Scored" and table.label.nunique() < 2:
            continue
        sample = labelled(table)
        both = (table.groupby("gene").label.nunique() == 2).sum()
        sizes.append(f"- {subset}: {size(table)}, of which {both:,} have both labels.")
        for name in names:
            values = scores[name][table.index].to_numpy()
            area, precision, sensitivity = sample.figures(values).values()
            figures = [area, gene_mean(sample, values), f"{precision.value:.3f}", f"{sensitivity.value:.3f}"]
            rows.append([subset, name, *figures])
    header = ["Subset", "Score", "ROC-AUC", "Per gene", "Balanced PR-AUC", "Sensitivity at 5% FP"]
    revel = bench.published("clinvar").loc["REVEL"]
    return (
        f"{markdown(header, rows)}\n\n" + "\n".join(sizes) + "\n\n"
        f"On the scored variants, the ROC-AUC of `ESM_LLR` minus that of AlphaMissense is "
        f"{gap(cached, scores[ours], scores[alphamissense])}. On {revel.head2head_n_variants:,.0f} ClinVar "
        f"variants of its own choice, the paper has {revel.head2head_ESM1b_auc_AUROC:.3f} for ESM1b and "
        f"{revel.head2head_VEP_auc_AUROC:.3f} for REVEL."
    )


def pair_of(row) -> IndelPair | None:
    removed, added, index = row.ref_aa.strip("-"), row.alt_aa.strip("-"), row.start - 1
    return indel_pair(row.protein, row.protein[:index] + added + row.protein[index + len(removed) :])


def indels(bench: Bench) -> str:
    whole = bench.variants("clinvar_indels").query("label_origin == 'ClinVar'")
    pairs = {row.Index: pair for row in whole.itertuples() if (pair := pair_of(row))}
    bench.compute(pairs=bench.drawn(pairs.values(), tuple))
    forms = {}
    for index, pair in pairs.items():
        if found := bench.cached.matrices.find_pair(PLL, pair):
            wild_type, mutant = (row.matrix().item() / 1000 for row in found)
            forms[index] = mutant - wild_type, mutant / len(pair.mutant) - wild_type / len(pair.wild_type)
    cached = whole.join(pd.DataFrame.from_dict(forms, "index", columns=["plain", "weighted"]), how="inner")
    peers = ["provean", "cadd", "vest_indel"]
    shared, all_with_peers = cached.dropna(subset=peers), whole.dropna(subset=peers)
    paper = bench.published("indels").AUC_indels
    ours = {
        "Absolute PLLR (`ESM_INDEL`)": (cached.plain.abs(), paper["ESM1b-aPLLR"]),
        "Plain PLLR": (-cached.plain, paper["ESM1b-PLLR"]),
        "Weighted PLLR": (-cached.weighted, paper["ESM1b-wPLLR"]),
    }
    theirs = {
        "PROVEAN": (-whole.provean, ""),
        "CADD": (whole.cadd, f"{paper['CADD']:.3f}"),
        "VEST": (whole.vest_indel, ""),
    }
    rows = [
        *([name, auc(cached, s), auc(shared, s), "", f"{figure:.3f}"] for name, (s, figure) in ours.items()),
        *([name, "", auc(shared, s), auc(all_with_peers, s), figure] for name, (s, figure) in theirs.items()),
    ]
    header = ["ROC-AUC", "Scored", "Scored, with peers", "Whole table, with peers", "Paper (ESM1b)"]
    return (
        f"{markdown(header, rows)}\n\n"
        f"- Scored: {size(cached)}. The median protein has {cached.protein_length.median():,.0f} residues, "
        f"against {whole.protein_length.median():,.0f} in the whole table.\n"
        f"- Scored, with peers: {size(shared)}.\n"
        f"- Whole table, with peers: {size(all_with_peers)}.\n\n"
        "The ROC-AUC of `ESM_INDEL` minus that of PROVEAN is "
        f"{gap(shared, cached.plain.abs(), -whole.provean)}."
    )


def stops(bench: Bench) -> str:
    whole = bench.variants("clinvar_stop_gains")
    short = whole[whole.protein_length <= WINDOW]
    bench.compute(short.protein[short.label == 0])
    cached = bench.scored(short, "StopLLR")
    lost = whole.protein_length - whole.mutant.str[1:-1].astype(int) + 1
    paper = bench.published("stop_gains").map("{:.3f}".format)
    rows = [
        ["`ESM_STOP`", auc(cached, -cached.StopLLR), "", *paper.loc["ESM1b-minLLR"]],
        ["Residues lost", auc(cached, lost), auc(whole, lost), *paper.loc["num. AA lost"]],
    ]
    header = ["ROC-AUC", "Scored", "Whole table", "Paper: escape NMD", "Paper: trigger NMD", "Paper: all"]
    return (
        f"{markdown(header, rows)}\n\n- Scored: {size(cached)}.\n- Whole table: {size(whole)}.\n\n"
        f"The ROC-AUC of `ESM_STOP` minus that of residues lost is {gap(cached, -cached.StopLLR, lost)}."
    )


def isoforms(bench: Bench) -> str:
    folder = bench.options.data / "genomic/grch38-chr18"
    reference = Reference(folder / "gencode.gtf.gz", folder / "genome.fa.gz")
    proteins = {
        gene.symbol: {t.protein for t in gene.transcripts if t.is_counted and t.mappable}
        for gene in reference.open(bench.cached.folders).genes()
    }
    lengths = {gene: list(map(len, own)) for gene, own in sorted(proteins.items()) if len(own) > 1}
    small = [
        gene for gene, own in lengths.items() if sum(own) <= MOST_RESIDUES_OF_A_GENE and max(own) <= WINDOW
    ]
    genes = random.Random(0).sample(small, ISOFORM_GENES)
    needed = {protein for gene in genes for protein in proteins[gene]}
    bench.compute(needed)
    if any(bench.cached.matrix(protein) is None for protein in needed):
        raise SystemExit("The cache lacks some of the isoforms: run without --cached-only.")
    with tempfile.TemporaryDirectory() as scratch:
        export(vcf := Path(scratch, "snvs.vcf"), reference, bench.cached, genes=genes)
        with open_vcf(vcf) as reader:
            records = (Record(block.line(row)) for block in reader.blocks() for row in range(len(block)))
            keys = ["GENE", "LLR_SD", "ISV"]
            snvs = pd.DataFrame([[r.value(f"ESM_{key}") for key in keys] for r in records], columns=keys)
    snvs = snvs.dropna(subset="LLR_SD")
    criteria = {"`ESM_ISV` = 1": snvs.ISV == "1", "`ESM_LLR_SD` > 2": snvs.LLR_SD.astype(float) > 2}
    rows = []
    for name, flagged in criteria.items():
        hits = flagged.groupby(snvs.GENE).sum()
        weights = resample_groups(snvs.GENE, SETTINGS.resamples, np.random.default_rng(SETTINGS.seed))
        share = with_interval(flagged.mean(), weights @ flagged.to_numpy() / weights.sum(axis=1))
        rows.append([name, f"{hits.sum():,}", f"{share:.1%}", f"{np.count_nonzero(hits)} of {len(hits)}"])
    return (
        f"Of the {len(proteins)} coding genes of chromosome 18 (GENCODE), {len(lengths)} have several "
        f"counted isoforms. In {len(small)} of those, no isoform is over {WINDOW:,} residues and all "
        f"together are at most {MOST_RESIDUES_OF_A_GENE:,}. A seeded draw of {len(genes)} of these has "
        f"{len(needed)} isoforms and {len(snvs):,} possible SNVs that are missense in at least one.\n\n"
        + markdown(["Criterion", "SNVs", "Share", "Genes with any"], rows)
    )


def scans(bench: Bench) -> str:
    assays = pd.read_csv(bench.options.data / "protein/dms_human/assays.tsv.gz", sep="\t", index_col=0)
    chosen = assays[(assays.n == assays.n_published) & (assays.length <= LONGEST_DMS_PROTEIN)]
    table = bench.variants("dms_human")
    table = table[table.assay_id.isin(chosen.index)]
    bench.compute(table.protein)
    table = bench.scored(table, "LLR")
    sample = Sample(-table.score.to_numpy(), table.assay_id.to_numpy(str), True, SETTINGS)
    found = {assay: estimate.value for assay, _, estimate in sample.by_gene(-table.LLR.to_numpy())}
    if not found:
        raise SystemExit("The cache has none of the scanned proteins: run without --cached-only.")
    done = chosen.loc[list(found)].assign(ours=pd.Series(found))
    columns = {
        "`ESM_LLR`": "ours",
        "ProteinGym: ESM-2 650M": "rho_esm2_650m",
        "ProteinGym: ESM1b": "rho_esm1b",
    }
    by_protein = done.groupby("uniprot_name")[list(columns.values())].mean()
    means = [[name, mean_of(by_protein[column].to_numpy(), SETTINGS)] for name, column in columns.items()]
    difference = mean_of((by_protein.ours - by_protein.rho_esm2_650m).to_numpy(), SETTINGS)
    rows = [
        [f"`{assay}`", f"{row.n:,}", *(f"{row[column]:.3f}" for column in columns.values())]
        for assay, row in done.iterrows()
    ]
    if bench.options.page == PAGE:
        table_of_assays = markdown(["Assay", "Variants", *columns], rows)
        EACH_SCAN.write_text(f"# Spearman in each scan\n\nWritten by `accuracy.py`.\n\n{table_of_assays}\n")
    paper = bench.published("dms").loc["ESM1b"]
    return (
        f"Of {len(assays)} human assays, {len(chosen)} have all the variants that ProteinGym scored, on "
        f"a protein of at most {LONGEST_DMS_PROTEIN} residues. {len(done)} are scored here: {len(table):,} "
        f"variants of {len(by_protein)} proteins.\n\n{markdown(['Score', 'Mean Spearman'], means)}\n\n"
        f"`ESM_LLR` minus ProteinGym's figure for the same model is {difference:+z.3f}. The paper has "
        f"{paper.VEP_score_common_variants:.3f} for ESM1b, on {paper.n_total_common_variants:,.0f} variants "
        "of another choice of assays. Each assay's figure is in "
        f"[{EACH_SCAN.name}](../benchmarks/{EACH_SCAN.name})."
    )


SECTIONS = {section.__name__: section for section in (missense, indels, stops, isoforms, scans)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, action="append", help="all are read, the first is written")
    parser.add_argument("--cached-only", action="store_true", help="never run the model")
    parser.add_argument("--residues", type=int, default=0, help="of random missense proteins, and of indels")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--page", type=Path, default=PAGE)
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.ERROR if options.cached_only else logging.INFO)
    bench = Bench(options)
    for name in options.only:
        text = SECTIONS[name](bench)
        marked = re.fullmatch(
            rf"(.*<!-- {name} -->\n).*(<!-- /{name} -->.*)", options.page.read_text("utf-8"), re.DOTALL
        )
        if not marked:
            raise SystemExit(f"{options.page} lacks the markers of '{name}'")
        with open_output(options.page) as stream:
            stream.write(f"{marked[1]}{text}\n{marked[2]}".encode())
        print(text, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
