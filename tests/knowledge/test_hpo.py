"""HPO's index, its diseases, and the score of a phenotype."""

import sqlite3
from contextlib import closing
from itertools import combinations
from math import exp, hypot, log, sqrt
from operator import mul
from statistics import mean

import pytest
from hpo_files import ONTOLOGY, rows, write_release

from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import CacheError, DamagedCacheError, MalformedInputError, UsageError
from vcf_esm.knowledge.hpo import DiseaseKind, Hpo
from vcf_esm.knowledge.hpo_store import IMPORTED, import_hpo, verify_index
from vcf_esm.knowledge.phenotype import MatchKind, PhenotypeScorer
from vcf_esm.reference.modes import Mode

# The annotations of hpo_files.py, worked out by hand.
FREQUENCIES = {
    "OMIM:1": {"HP:0002373": (4 / 6 + 0) / 2, "HP:0001250": 0.17},
    "OMIM:2": {"HP:0001251": 0.4, "HP:0001249": 0.5},
    "ORPHA:3": {"HP:0001945": 0.895},
    "OMIM:4": {"HP:0001631": 10 / 11},
    "OMIM:6": {"HP:0001251": 0.5},
    "OMIM:7": {"HP:0010864": 2 / 3},
}
PARENTS = {row[0]: row[2].split() for row in rows(ONTOLOGY)}


@pytest.fixture
def hpo(tmp_path):
    import_hpo(write_release(tmp_path / "release"), CacheFolders())
    return Hpo.open(CacheFolders())


def above(term):
    return {term}.union(*map(above, PARENTS[term])) - {"HP:0000118", "HP:0000001"}


def slow_score(terms, disease):
    def chance(disease, term):
        own = FREQUENCIES.get(disease, {})
        highest = max([value for other, value in own.items() if term in above(other)], default=0)
        return highest / (sum(own.values()) + 5) ** 0.75

    def information(term):
        return -log((sum(chance(other, term) > 0 for other in FREQUENCIES) + 1) / (len(FREQUENCIES) + 1))

    def background(term):
        typical = mean(filter(None, (chance(other, each) for other in FREQUENCIES for each in PARENTS)))
        return (sum(chance(other, term) for other in FREQUENCIES) + typical) / len(FREQUENCIES)

    def profile(disease):
        size = (sum(FREQUENCIES.get(disease, {}).values()) + 5) ** 0.75
        values = [sqrt(chance(disease, term) * size) * information(term) for term in PARENTS]
        return [value / (hypot(*values) or 1) for value in values]

    def ratio(disease, term):
        weights = {each: exp(-0.75 * (information(term) - information(each))) for each in above(term)}
        ratios = (weight * chance(disease, each) / background(each) for each, weight in weights.items())
        return sum(ratios) / sum(weights.values())

    others = [other for other in FREQUENCIES if other != disease]
    likeness = {other: sum(map(mul, profile(disease), profile(other))) ** 2 for other in others}
    total = 0
    for term in terms:
        mixed = ratio(disease, term)
        if any(likeness.values()):
            borrowed = sum(weight * ratio(other, term) for other, weight in likeness.items())
            mixed = (mixed + borrowed / sum(likeness.values())) / 2
        total += log(0.5 + 0.5 * mixed)
    return total / sqrt(len(terms))


def test_scores_equal_the_formula_written_out(hpo):
    diseases = [disease for gene in hpo.genes for disease in hpo.diseases_of(gene)]
    features = ["HP:0002373", "HP:0001250", "HP:0001251", "HP:0001344", "HP:0010864", "HP:0001626"]
    assert len(diseases) == 7
    for terms in [*combinations(features, 1), *combinations(features, 3)]:
        scorer = PhenotypeScorer(hpo, map(hpo.term, terms))
        for disease in diseases:
            assert scorer.score(disease) == pytest.approx(slow_score(terms, disease.id), abs=1e-6)
    assert PhenotypeScorer(hpo, []).score(diseases[0]) == 0


def test_matches_are_exact_related_or_none(hpo):
    scorer = PhenotypeScorer(hpo, map(hpo.term, ["HP:0001250", "HP:0010864", "HP:0001631", "HP:0001251"]))
    epilepsy, ataxia, _ = hpo.diseases_of("SCN1A")
    seizure, _, heart, excluded = scorer.matches(epilepsy)
    assert (seizure.kind, heart.kind, excluded.kind) == (MatchKind.EXACT, MatchKind.NONE, MatchKind.NONE)
    related = scorer.matches(ataxia)[1]
    assert (related.kind, related.through.name) == (MatchKind.RELATED, "Intellectual disability")


def test_modes_and_kinds(hpo):
    assert [disease.modes for disease in hpo.diseases_of("scn1a")] == [
        {Mode.DOMINANT},
        {Mode.RECESSIVE},
        {Mode.DOMINANT, Mode.RECESSIVE},
    ]
    assert hpo.diseases_of("TTR")[0].modes == {Mode.PATERNALLY_EXPRESSED}
    assert hpo.diseases_of("ATRX")[0].modes == {Mode.X_LINKED_RECESSIVE}
    kinds = [hpo.diseases_of(gene)[0].kind for gene in ("TTR", "RMRP", "GBA1")]
    assert kinds == [DiseaseKind.MENDELIAN, DiseaseKind.SOMATIC, DiseaseKind.SUSCEPTIBILITY]
    assert hpo.non_coding_genes == {"RMRP"}


def test_a_gene_goes_by_its_id_before_its_symbol(hpo):
    for gene_id in ("ENSG00000177628.11", "HGNC:4177", "2629"):
        assert [disease.id for disease in hpo.diseases_of("GBA", gene_id)] == ["OMIM:6"]
    assert hpo.diseases_of("TTR", "ENSG00000141510") == hpo.diseases_of("GBA") == ()
    assert hpo.diseases_of("TTR", "gene-7") == hpo.diseases_of("TTR") != ()


def test_the_packaged_release_serves_until_one_is_imported(tmp_path):
    folders = CacheFolders()
    first, stored = Hpo.open(folders), Hpo.open(folders)
    assert first.version == stored.version >= "2025-01-16" and len(folders.find("derived/*")) == 1
    assert {"RNU4-2", "RMRP", "MT-TL1"} <= stored.non_coding_genes and "MT-ND1" not in stored.non_coding_genes
    kinds = {gene: {disease.kind for disease in stored.diseases_of(gene)} for gene in ("APOL4", "MT-TL1")}
    assert kinds == {"APOL4": {DiseaseKind.SUSCEPTIBILITY}, "MT-TL1": {DiseaseKind.MENDELIAN}}
    scorer = PhenotypeScorer(stored, map(stored.term, ["HP:0001083", "HP:0002616", "HP:0001166"]))
    best = sorted(stored.genes, key=lambda gene: -max(map(scorer.score, stored.diseases_of(gene))))
    assert "FBN1" in best[:3]

    import_hpo(write_release(tmp_path / "release", first.version), folders)
    assert len(Hpo.open(folders).genes) == 5 and not folders.find("derived/*")


def test_a_read_only_cache_is_left_alone():
    folders = CacheFolders()
    folders.is_read_only = True
    assert Hpo.open(folders).diseases_of("CFTR") and not folders.paths[0].exists()


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("hp.obo", lambda text: "<html>", "not a dated release"),
        ("hp.obo", lambda text: text.partition("[Term]\nid: HP:0001626")[0], "lacks the term HP:0001945"),
        ("phenotype.hpoa", lambda text: text[:-12], "cut short"),
        ("phenotype.hpoa", lambda text: text.replace("HP:0001945", "HP:0009999"), "from one release"),
        ("genes_to_phenotype.txt", lambda text: "#Format: old", "no column ncbi_gene_id"),
    ],
)
def test_a_bad_release_leaves_the_earlier_one(hpo, tmp_path, name, spoil, message):
    path = write_release(tmp_path / "new", "2021-01-01") / name
    path.write_text(spoil(path.read_text()))
    with pytest.raises(MalformedInputError, match=message):
        import_hpo(path.parent, CacheFolders())
    path.unlink()
    with pytest.raises(UsageError, match=f"no {name}"):
        import_hpo(path.parent, CacheFolders())
    assert Hpo.open(CacheFolders()).version == hpo.version


def test_damage_and_a_newer_format_are_reported(hpo):
    (path,) = CacheFolders().find(IMPORTED)
    assert verify_index(path) == "2020-02-02"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("UPDATE parts SET data = substr(data, 1, 20) WHERE name = 'genes'")
        with pytest.raises(DamagedCacheError, match="genes"):
            verify_index(path)
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(CacheError, match="newer vcf-esm"):
        Hpo.open(CacheFolders())
