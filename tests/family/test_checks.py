"""Parentage, duplicates, sex and recurrence, on real exomes and on made-up calls."""

import itertools
import random
import subprocess

import pytest

from vcf_esm.family import snv_sample
from vcf_esm.family.checks import SampleChecker
from vcf_esm.family.pedigree import Family, Pedigree, Person, Sex
from vcf_esm.family.recurrence import Cohort
from vcf_esm.family.results import Outcome
from vcf_esm.report.wording.family import check_sentence
from vcf_esm.vcf.reader import open_vcf
from vcf_esm.vcf.record import Record

HAPMAP_PARENTS = {
    "NA07048": {"NA07034", "NA07055"},
    "NA10847": {"NA12146", "NA12239"},
    "NA12878": {"NA12891", "NA12892"},
    "NA18503": {"NA18504", "NA18505"},
    "NA18914": {"NA18912", "NA18913"},
}


def trio(child="kid", father="dad", mother="mum", sex=Sex.MALE):
    parents = Person(father, sex=Sex.MALE), Person(mother, sex=Sex.FEMALE)
    return Family(Person(child, father, mother, sex, True), parents)


def checker_of(families, *paths):
    checker = SampleChecker(families, "GRCh37")
    for path in paths:
        with open_vcf(path) as reader:
            for block in reader.blocks():
                checker.add(block, reader.header.samples)
    return checker


def outcomes(family, *paths):
    """The checks that passed or failed."""
    checks = checker_of([family], *paths).checks(family)
    assert all(check.samples[0] in check_sentence(check, family) for check in checks)
    made = [check for check in checks if check.outcome is not Outcome.NOT_CHECKED]
    return {(check.kind, *check.samples): check.outcome for check in made}


def failed(family, *paths):
    return {check for check, outcome in outcomes(family, *paths).items() if outcome is Outcome.FAILED}


def simulated(path, columns, sites=3000, frequency=0.3, contig="1"):
    """Write a trio and a stranger. `columns` says whose calls each sample's column has."""
    chance = random.Random(1)
    lines = [
        "##fileformat=VCFv4.2",
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *columns]),
    ]
    for site in range(sites):
        copies = {name: [chance.random() < frequency for _ in range(2)] for name in ("dad", "mum", "other")}
        copies["kid"] = [chance.choice(copies["dad"]), chance.choice(copies["mum"])]
        if contig == "X":
            copies["kid"], copies["dad"] = [copies["kid"][1]] * 2, [copies["dad"][0]] * 2
        calls = ["{:d}/{:d}:30:99".format(*sorted(copies[person])) for person in columns.values()]
        lines.append(
            "\t".join([contig, str(3_000_000 + 700 * site), ".\tA\tG\t.\tPASS\t.\tGT:DP:GQ", *calls])
        )
    path.write_text("\n".join([*lines, ""]))
    return path


RIGHT = {"kid": "kid", "dad": "dad", "mum": "mum"}


@pytest.mark.parametrize(
    ("wrong", "options", "expected"),
    [
        ({}, {}, set()),
        ({"dad": "other"}, {}, {("parentage", "kid", "dad")}),
        ({"dad": "kid"}, {}, {("duplicate", "kid", "dad")}),
        ({"dad": "mum"}, {}, {("duplicate", "dad", "mum")}),
        ({}, {"contig": "X"}, set()),
        ({"dad": "mum", "mum": "dad"}, {"contig": "X"}, {("sex", "dad"), ("sex", "mum")}),
        pytest.param({"dad": "other"}, {"sites": 60}, set(), id="too few sites"),
        pytest.param({}, {"frequency": 0.01, "sites": 9000}, set(), id="rare variants"),
        ({"dad": "other"}, {"frequency": 0.01, "sites": 9000}, {("parentage", "kid", "dad")}),
    ],
)
def test_swaps_are_found_and_nothing_else_is(tmp_path, wrong, options, expected):
    assert failed(trio(), simulated(tmp_path / "a.vcf", RIGHT | wrong, **options)) == expected


def test_separate_vcfs_keep_the_same_sample_of_sites(tmp_path, monkeypatch):
    monkeypatch.setattr(snv_sample, "MAX_SITES", 1000)
    people = (RIGHT | {"dad": "other"}).items()
    found = outcomes(trio(), *(simulated(tmp_path / f"{name}.vcf", {name: who}) for name, who in people))
    assert (found["parentage", "kid", "dad"], found["parentage", "kid", "mum"]) == ("failed", "passed")


@pytest.mark.parametrize("is_split", [False, True], ids=["joint", "one VCF each"])
def test_the_ashkenazi_trio(data, program, tmp_path, is_split):
    paths = [data / "genomic/exomes/ashkenazi_trio.chr1-2.grch37.vcf.gz"]
    if is_split:
        joint, paths = paths[0], [tmp_path / f"HG00{number}.vcf" for number in (2, 3, 4)]
        for path in paths:
            subprocess.run(
                [program("bcftools"), "view", "-c1", "-s", path.stem, "-o", path, joint], check=True
            )
    found = outcomes(trio("HG002", "HG003", "HG004"), *paths)
    assert list(found.values()) == ["passed"] * 4
    assert failed(trio("HG003", "HG002", "HG004"), *paths) == {("parentage", "HG003", "HG004")}


def test_every_pair_of_the_hapmap_samples(data):
    path = data / "genomic/exomes/hapmap22samples.chr22.grch37.vcf.gz"
    with open_vcf(path) as reader:
        pairs = list(itertools.combinations(reader.header.samples, 2))
    duos = [Family(Person(one, father=other), (Person(other),)) for one, other in pairs]
    checker = checker_of(duos, path)
    for duo in duos:
        one, other = (person.name.partition("@")[0] for person in duo.members)
        is_parent = one in HAPMAP_PARENTS.get(other, ()) or other in HAPMAP_PARENTS.get(one, ())
        parentage, duplicate = checker.checks(duo)
        assert (parentage.outcome, duplicate.outcome) == ("passed" if is_parent else "failed", "passed")


@pytest.mark.parametrize("sex", Sex)
def test_the_pfeiffer_exome_leaves_the_sex_open(data, sex):
    path = data / "genomic/exomes/pfeiffer.germline.grch37.vcf.gz"
    assert outcomes(Family(Person("manuel", sex=sex)), path) == {}


@pytest.mark.parametrize(
    ("strangers", "alt_number", "expected"),
    [
        ("0/1 1|1 ./1 0/0", 1, (3, 4, True)),
        ("0/1 0/2 0/11 ./.", 1, (1, 4, False)),
        ("0/1 0/2 1/2:0,9,9 0/0:2", 2, (2, 4, False)),
        ("0/1 " * 3 + "0/0 " * 97, 1, (3, 100, False)),
    ],
)
def test_recurrence_counts_other_families(strangers, alt_number, expected):
    calls = ["1/2", "1/2", "1/2", *strangers.split()]
    samples = [*RIGHT, *(f"s{number}" for number in range(len(calls) - 3))]
    record = Record("\t".join(["1\t5\t.\tA\tG,T\t.\t.\t.\tGT:AD", *calls]).encode())
    found = Cohort(samples, Pedigree(trio().members)).recurrence(record, alt_number, "kid")
    assert (*found, found.is_recurrent) == expected
