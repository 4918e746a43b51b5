"""Where `report` ranks the diagnosis of solved cases that were planted in simulated exomes.

    diagnosis.py rank JOB... --cache FOLDER            with the scores that the cache has, if any
    diagnosis.py rank JOB --cache FOLDER --model --cases 60 --held-out
    diagnosis.py fit JOB... --cache FOLDER             the weights that fit one half of the genes best

A JOB is a folder with genome.fa, genes.gtf, hpo/ (without the annotations that cite a case's own paper),
truth.tsv (id, gene, known) and, in cases/, each case's NAME.vcf, NAME.ped and NAME.hpo.
The patient's sample is `child`.
"""

import argparse
import csv
import logging
import zlib
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from statistics import median

import numpy as np
from scipy.optimize import minimize

from vcf_esm import Reference, Scorer
from vcf_esm.base.folders import CacheFolders
from vcf_esm.knowledge.hpo_store import import_hpo
from vcf_esm.prioritize.request import Request
from vcf_esm.prioritize.run import analyse
from vcf_esm.prioritize.score import Weights

NAMES = [field.name for field in fields(Weights)]
# The score is linear in the weights, so with these each hypothesis's score is the vector of its features.
UNIT_WEIGHTS = Weights(**dict(zip(NAMES, np.eye(len(NAMES)), strict=True)))
PRIOR_STRENGTH = 1.0


@dataclass
class Case:
    job: str
    gene: str
    is_known: bool
    rank: float
    rank_without_model: float
    residues: int
    features: np.ndarray
    """One row for each hypothesis."""
    is_true_gene: np.ndarray

    @property
    def is_held_out(self):
        return is_held_out(self.gene)


def is_held_out(gene):
    """Half of the genes are never fitted on."""
    return zlib.crc32(gene.encode()) % 2 == 1


def rank_of(gene, shortlist):
    """Ties count against the diagnosis."""
    scores = {each.gene: each.score for each in shortlist.genes}
    if gene not in scores:
        return np.inf
    return sum(score >= scores[gene] for score in scores.values())


def run_case(job, truth, reference, scorer):
    stem = job / "cases" / truth["id"]
    options = {"ped": f"{stem}.ped", "hpo": f"{stem}.hpo", "samples": ["child"]}
    analysis = analyse(Request([f"{stem}.vcf"], options), reference, scorer)
    residues = analysis.live_scores().residues
    (without_model,) = analysis.shortlists(Weights().without_model())
    analysis.run_model()
    (shortlist,) = analysis.shortlists(Weights())

    features, is_true_gene = [], []
    for _, genes in analysis.genes(Weights()):
        for gene in genes:
            for explanation in gene.explanations():
                features.append(sum(explanation.parts(UNIT_WEIGHTS).values()))
                is_true_gene.append(gene.hits[0].candidate.gene == truth["gene"])
    return Case(
        job=job.name,
        gene=truth["gene"],
        is_known=truth["known"] == "1",
        rank=rank_of(truth["gene"], shortlist),
        rank_without_model=rank_of(truth["gene"], without_model),
        residues=residues,
        features=np.array(features),
        is_true_gene=np.array(is_true_gene),
    )


def run_job(job, args):
    with (job / "truth.tsv").open() as stream:
        truths = list(csv.DictReader(stream, delimiter="\t"))
    if args.held_out:
        truths = [truth for truth in truths if truth["known"] == "1" and is_held_out(truth["gene"])]
    own_cache = job / "cache"
    if not own_cache.exists():
        import_hpo(job / "hpo", CacheFolders(own_cache))
    scorer = Scorer(cache=[args.cache, own_cache], cached_only=not args.model)
    index = Reference(job / "genes.gtf", job / "genome.fa").open(scorer.folders)
    return [run_case(job, truth, Reference(index=index.path), scorer) for truth in truths[: args.cases]]


def print_ranks(cases):
    print("| Job | Genes | Cases | First | Top 3 | Top 10 | First without the model | Median residues |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    subsets = {
        "known": lambda case: case.is_known,
        "known, held out": lambda case: case.is_known and case.is_held_out,
        "new": lambda case: not case.is_known,
    }
    for job in dict.fromkeys(case.job for case in cases):
        for title, belongs in subsets.items():
            own = [case for case in cases if case.job == job and belongs(case)]
            if own:
                shares = [np.mean([case.rank <= most for case in own]) for most in (1, 3, 10)]
                shares.append(np.mean([case.rank_without_model == 1 for case in own]))
                cells = [job, title, len(own), *(f"{share:.0%}" for share in shares)]
                print("|", " | ".join(map(str, cells)), f"| {median(case.residues for case in own):,.0f} |")


def fit(cases):
    """Maximise the chance of the true gene under a softmax, drawn gently toward today's weights."""
    cases = [case for case in cases if case.is_known and not case.is_held_out and case.is_true_gene.any()]
    start = np.array(list(asdict(Weights()).values()), float)

    def loss(weights):
        total = PRIOR_STRENGTH * ((weights - start) ** 2).sum() / 2
        gradient = PRIOR_STRENGTH * (weights - start)
        for case in cases:
            scores = case.features @ weights
            odds = np.exp(scores - scores.max())
            true_odds = odds * case.is_true_gene
            total += np.log(odds.sum() / true_odds.sum())
            gradient += (odds / odds.sum() - true_odds / true_odds.sum()) @ case.features
        return total, gradient

    fitted = minimize(loss, start, jac=True, method="L-BFGS-B").x
    print(f"Fitted on {len(cases)} cases.\n\n| Weight | In use | Fitted |\n|---|--:|--:|")
    for name, used, best in zip(NAMES, start, fitted, strict=True):
        print(f"| {name} | {used:g} | {best:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["rank", "fit"])
    parser.add_argument("jobs", type=Path, nargs="+")
    parser.add_argument("--cache", required=True)
    parser.add_argument("--model", action="store_true", help="run the default model for the leading genes")
    parser.add_argument("--cases", type=int, help="only the first so many of each job")
    parser.add_argument("--held-out", action="store_true", help="only known genes that were not fitted on")
    args = parser.parse_args()
    logging.getLogger("vcf_esm").setLevel(logging.ERROR)
    cases = [case for job in args.jobs for case in run_job(job, args)]
    print_ranks(cases)
    if args.task == "fit":
        fit(cases)


if __name__ == "__main__":
    main()
