"""Time HPO's first indexing, its loading once indexed, and the scoring of all diseases for one patient.

python benchmarks/hpo_loading.py
"""

import tempfile
import time
from contextlib import contextmanager

from vcf_esm.base.folders import CacheFolders
from vcf_esm.knowledge.hpo import Hpo
from vcf_esm.knowledge.phenotype import PhenotypeScorer
from vcf_esm.knowledge.phenotype_input import read_phenotypes

TERMS = "HP:0001250, HP:0001263, Microcephaly, Ataxia, Hypotonia"


@contextmanager
def timed(step):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{step}: {time.perf_counter() - wall:.3f} s ({time.process_time() - cpu:.3f} s of CPU)")


with tempfile.TemporaryDirectory() as cache:
    with timed("index the packaged release"):
        Hpo.open(CacheFolders(cache))
    with timed("load it, read five terms, and score a gene's disease"):
        hpo = Hpo.open(CacheFolders(cache))
        terms = read_phenotypes(TERMS, hpo, ["child"])["child"].terms
        PhenotypeScorer(hpo, terms).score(hpo.diseases_of("SCN1A", "ENSG00000144285")[0])
    with timed("score the diseases of 100 genes for a further patient"):
        scorer = PhenotypeScorer(hpo, terms)
        for gene in sorted(hpo.genes)[::50][:100]:
            list(map(scorer.score, hpo.diseases_of(gene)))
