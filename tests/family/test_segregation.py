"""The fits and labels that a family's calls give."""

import itertools

import pytest

from vcf_esm.errors import UsageError
from vcf_esm.family.pedigree import Family, Person, Sex
from vcf_esm.family.ploidy import Chromosome, chromosome_at, family_calls
from vcf_esm.family.quality import CallFlag, call_flags
from vcf_esm.family.results import CheckKind, FamilyFlag, Flag, Hit, Outcome, SampleCheck, Verdict
from vcf_esm.family.segregation import segregate
from vcf_esm.reference.modes import Mode
from vcf_esm.report.wording.family import call_caution, family_caution, possible_label
from vcf_esm.vcf.genotypes import calls_of
from vcf_esm.vcf.record import Record


def child(name, sex, is_affected):
    return Person(name, "dad", "mum", sex, is_affected)


DAD, MUM = Person("dad", sex=Sex.MALE, is_affected=False), Person("mum", sex=Sex.FEMALE, is_affected=False)
ILL_DAD, ILL_MUM = Person("dad", None, None, Sex.MALE, True), Person("mum", None, None, Sex.FEMALE, True)
SON, GIRL, SIB = child("son", Sex.MALE, True), child("girl", Sex.FEMALE, True), child("sib", Sex.MALE, False)
FAMILIES = {
    "singleton": Family(Person("son", sex=Sex.MALE, is_affected=True)),
    "duo": Family(SON, (MUM,), unsequenced=(DAD,)),
    "duo with ill dad": Family(SON, (MUM,), unsequenced=(ILL_DAD,)),
    "trio": Family(SON, (DAD, MUM)),
    "girl": Family(GIRL, (DAD, MUM)),
    "no sex": Family(child("child", None, True), (DAD, MUM)),
    "ill dad": Family(GIRL, (ILL_DAD, MUM)),
    "ill mum": Family(SON, (DAD, ILL_MUM)),
    "ill parents": Family(SON, (ILL_DAD, ILL_MUM)),
    "ill sibling": Family(SON, (DAD, MUM, GIRL)),
    "well sibling": Family(SON, (DAD, MUM, SIB)),
    "three siblings": Family(SON, (DAD, MUM, GIRL, SIB)),
    "siblings alone": Family(SON, (GIRL,), unsequenced=(DAD, MUM)),
}
READS = {
    "0/0": "40,0",
    "0/1": "20,20",
    "0|1": "20,20",
    "1|0": "20,20",
    "1/1": "0,40",
    "0": "20,0",
    "1": "0,20",
}


def hit(family, calls, position=100, chromosome="autosome", alts="T", number=1, **more):
    """`calls` are the members', as GT:AD:GQ:PS. A lone GT gets sound reads, and `-` is a missing record."""
    members = FAMILIES.get(family, family).members
    columns = [f"{text}:{READS[text]}:99" if text in READS else text for text in calls.split()]
    line = "\t".join(["1", str(position), ".", "C", alts, ".", ".", ".", "GT:AD:GQ:PS", *columns, "."])
    places = {person.name: place for place, person in enumerate(members) if columns[place] != "-"}
    read = {call.sample: call for call in calls_of(Record(line.encode()), number, places)}
    read = family_calls(FAMILIES.get(family, family), read, Chromosome(chromosome))
    return Hit(Chromosome(chromosome), position, "C", alts.split(",")[number - 1], read, **more)


def gene(family, *hits, **options):
    return segregate(FAMILIES.get(family, family), [hits], **options)[0]


def said(family, hits, place=0, **options):
    """A hit's firm labels and its cautions, in the table's words."""
    found = gene(family, *hits, **options).hits[place]
    cautions = [family_caution(flag, FAMILIES[family], hits[place].calls).label for flag in found.flags]
    return " ".join(found.firm), "; ".join([*cautions, *map(possible_label, found.possible)])


def under(mode, family, *hits):
    places = tuple(range(len(hits)))
    found = gene(family, *hits).hypotheses
    return next(each.segregation for each in found if each.hits == places and each.segregation.mode == mode)


@pytest.mark.parametrize(
    ("family", "mode", "calls", "more", "fit"),
    [
        ("trio", "dominant", ["0/1 0/0 0/0"], {}, 0.93),
        ("trio", "dominant", ["0/1 0/0 0/0"], {"frequency": 0.005}, 0.07),
        ("trio", "dominant", ["0/1 0/0 0/1"], {}, 0.03),
        ("duo", "dominant", ["0/1 0/0"], {}, 0.07),
        ("ill sibling", "dominant", ["0/1 0/0 0/0 0/0"], {}, 0.003),
        ("ill sibling", "dominant", ["0/1 0/0 0/0 0/1"], {}, 0.03),
        ("trio", "x_linked_recessive", ["1 0 ./."], {"chromosome": "X"}, 0.89),
        ("girl", "x_linked_recessive", ["0/1 0 0/1"], {"chromosome": "X"}, 0.09),
        ("three siblings", "recessive", ["0/1 0/1 0/0 0/1 0/1", "0/1 0/0 0/1 0/1 0/0"], {}, 0.97),
        ("three siblings", "recessive", ["0/1 0/1 0/0 0/1 0/1", "0/1 0/0 0/1 0/1 0/1"], {}, 0.01),
        ("ill mum", "recessive", ["0/1 0/1 0/0", "0/1 0/0 1/1"], {}, 0.97),
        ("singleton", "recessive", ["0/1", "0/1"], {}, 0.49),
        ("singleton", "recessive", ["0|1:.:.:7", "0|1:.:.:7"], {}, 0.003),
        ("ill parents", "dominant", ["1/1 0/1 0/1"], {}, 0.91),
        ("trio", "maternally_expressed", ["0/1 0/0 0/1"], {}, 0.50),
        ("trio", "paternally_expressed", ["0/1 0/0 0/1"], {}, 0.0015),
    ],
)
def test_fits(family, mode, calls, more, fit):
    hits = [hit(family, text, 100 + place, **more) for place, text in enumerate(calls)]
    assert under(mode, family, *hits).fit == pytest.approx(fit, rel=0.1 if fit < 0.1 else 0.02)


def test_reduced_penetrance_spares_a_hit_from_an_unaffected_parent():
    assert under("dominant", "trio", hit("trio", "0/1 0/0 0/1")).reduced_penetrance_fit == pytest.approx(
        0.25, abs=0.01
    )


@pytest.mark.parametrize(
    ("family", "chromosome", "calls", "labels", "cautions"),
    [
        ("trio", "autosome", "0/1 0/0 0/0", "de_novo", ""),
        ("trio", "autosome", "0/1:. 0/0:. 0/0:.", "de_novo", ""),
        ("trio", "autosome", "0/1 0/0:. 0/0", "", "no reads in father; possible de novo"),
        ("trio", "autosome", "0/1 0/0:0,0 0/0", "", "thin coverage in father; possible de novo"),
        ("trio", "autosome", "0/1 - -", "", "no record in father; no record in mother; possible de novo"),
        ("trio", "autosome", "0/1 0/1 0/0", "", ""),
        ("trio", "autosome", "0/1 0/1 -", "", ""),
        ("trio", "autosome", "0/1 0/0 ./.", "", "no call in mother; possible de novo"),
        ("trio", "autosome", "0/1 0/0:3,0 0/0", "", "thin coverage in father; possible de novo"),
        ("trio", "autosome", "0/1 0/0:8,0 0/0", "de_novo", "thin coverage in father"),
        ("trio", "autosome", "0/1 0/0:40,0:3 0/0", "de_novo", "low quality in father"),
        ("trio", "autosome", "0/1 0/0 0/0:40,4", "", "ALT reads in mother; mosaic mother; possible de novo"),
        ("trio", "autosome", "0/1 0/0 0/0:20,12", "", "ALT reads in mother; possible de novo"),
        ("trio", "autosome", "0/1 0/0:.:0 0/0", "", "low quality in father; possible de novo"),
        ("trio", "autosome", "0/1 0/0 0/1:75,25", "", "mosaic mother; possible dominant"),
        (
            "trio",
            "autosome",
            "0/1 0/1:47,3 0/0",
            "",
            "low allele balance in father; mosaic father; possible de novo",
        ),
        (
            "trio",
            "autosome",
            "0/1:38,12 0/0:45,6 0/0:50,5",
            "",
            "ALT reads in father; ALT reads in mother; reads in both parents; possible de novo",
        ),
        ("trio", "autosome", "0/1 0/0 0/1:800,200", "", "mosaic mother; possible dominant"),
        ("trio", "autosome", "0/1:380,120 0/0 0/1:360,110", "", ""),
        ("trio", "autosome", "0/1 1/1:0,6 0/0", "", "thin coverage in father"),
        ("trio", "autosome", "1/1 1/1:0,6 0/1", "", "thin coverage in father; possible recessive"),
        ("trio", "autosome", "0/1 0/1:4,4 0/0", "", "thin coverage in father"),
        ("trio", "autosome", "./1 0/1 0/1", "", "copies unknown; possible recessive"),
        ("trio", "autosome", "./1 0/1 1/1", "", "copies unknown"),
        ("trio", "autosome", "./1 0/1 0/0", "", "copies unknown"),
        ("ill sibling", "autosome", "1/1 0/1 0/1 0/1:2,6", "", "thin coverage in girl; possible recessive"),
        ("ill dad", "autosome", "0/1 0/0:6,0 0/1", "", "thin coverage in father; not in affected father"),
        ("trio", "autosome", "0/1 1/1 1/1", "", "Mendelian error"),
        ("trio", "autosome", "1/1 0/1 0/1", "recessive", ""),
        ("trio", "autosome", "1/1 0/1 1/1", "", ""),
        ("trio", "autosome", "1/1 0/1 0/0", "", "Mendelian error; possible recessive"),
        ("trio", "autosome", "1/1 0/1 ./.", "", "no call in mother; possible recessive"),
        ("trio", "autosome", "1/1 0/1 -", "", "no record in mother; possible recessive"),
        ("ill parents", "autosome", "1/1 0/1 0/1", "dominant", ""),
        ("ill mum", "autosome", "1/1 0/1 1/1", "recessive", ""),
        ("singleton", "autosome", "0/1", "dominant", ""),
        ("singleton", "autosome", "1/1", "recessive", ""),
        ("duo", "autosome", "0/1 0/0", "", "possible de novo"),
        ("duo with ill dad", "autosome", "0/1 0/0", "dominant", "possible de novo"),
        ("duo", "autosome", "1/1 0/1", "recessive", ""),
        ("siblings alone", "autosome", "1/1 1/1", "recessive", ""),
        ("ill dad", "autosome", "0/1 0/1 0/0", "dominant", ""),
        ("ill dad", "autosome", "0/1 0/0 0/0", "de_novo", "not in affected father"),
        ("ill sibling", "autosome", "1/1 0/1 0/1 1/1", "recessive", ""),
        ("ill sibling", "autosome", "1/1 0/1 0/1 0/1", "", "het in affected girl"),
        ("ill sibling", "autosome", "1/1 0/1 0/1 ./.", "", "no call in girl; possible recessive"),
        ("ill sibling", "autosome", "0/1 0/0 0/0 0/1", "de_novo", "mosaic parent"),
        ("well sibling", "autosome", "1/1 0/1 0/1 1/1", "", ""),
        ("well sibling", "autosome", "0/1 0/0 0/0 0/1", "de_novo", "mosaic parent; also in unaffected sib"),
        ("trio", "X", "1 0 0/1", "x_linked", ""),
        ("trio", "X", "1/1 ./. 0/1", "x_linked", ""),
        ("trio", "X", "1 0 0/0", "de_novo x_linked", ""),
        ("trio", "X", "1 1 0/1", "", ""),
        ("trio", "X", "0/1 0 0/1", "", "het on a male's X; possible X-linked"),
        ("well sibling", "X", "1 0 0/1 1", "", ""),
        ("ill sibling", "X", "1 0 0/1 0/1", "x_linked", ""),
        ("no sex", "X", "1 0 0/1", "x_linked", ""),
        ("no sex", "X", "1/1 0/0 0/1", "x_linked", "sex unknown"),
        ("girl", "X", "0/1 0 0/1", "", ""),
        ("girl", "X", "0/1 0 0/0", "de_novo", ""),
        ("girl", "X", "1/1 0 0/1", "", "Mendelian error; possible X-linked"),
        ("ill dad", "X", "0/1 1 0/0", "x_linked", ""),
        ("trio", "Y", "1 0 ./.", "de_novo", ""),
        ("trio", "Y", "1 1 ./.", "", ""),
        ("trio", "MT", "0/1:900,100 0/0 0/1:980,20", "mitochondrial", ""),
        ("trio", "MT", "0/1:900,100 ./. 0/0:900,0", "de_novo mitochondrial", ""),
        ("trio", "MT", "1/1:0,900 0/0 1/1:0,900", "mitochondrial", "homoplasmic in mother"),
    ],
)
def test_one_hit(family, chromosome, calls, labels, cautions):
    assert said(family, [hit(family, calls, chromosome=chromosome)]) == (labels, cautions)


@pytest.mark.parametrize(
    ("family", "chromosome", "calls", "origin"),
    [
        ("trio", "autosome", "0/1 0/1 0/0", "father"),
        ("trio", "autosome", "0/1 - 0/1", "mother"),
        ("trio", "autosome", "0/1 1/1 0/1", "father"),
        ("trio", "autosome", "0/1 0/1 0/1", None),
        ("trio", "autosome", "1/1 0/1 0/1", None),
        ("duo", "autosome", "0/1 0/1", "mother"),
        ("duo", "autosome", "0/1 0/0", None),
        ("trio", "X", "1 1 0/1", "mother"),
        ("girl", "X", "0/1 1 0/1", "father"),
        ("trio", "Y", "1 1 ./.", "father"),
        ("trio", "MT", "1 1 1", "mother"),
    ],
)
def test_origin(family, chromosome, calls, origin):
    assert gene(family, hit(family, calls, chromosome=chromosome)).hits[0].origin == origin


@pytest.mark.parametrize(
    ("family", "first", "second", "verdict"),
    [
        ("trio", "0/1 0/1 0/0", "0/1 0/0 0/1", "fits"),
        ("trio", "0/1 0/1 -", "0/1 - 0/1", "fits"),
        ("trio", "0/1 0/1:34,6 0/0", "0/1 0/0 0/1", "fits"),
        ("trio", "0/1 0/1 0/0", "0/1 0/1 0/0", "no"),
        ("trio", "0/1 0/1 0/1", "0/1 0/1 0/0", "no"),
        ("trio", "0/1 1/1 0/0", "0/1 0/0 0/1", "fits"),
        ("trio", "0/1 0/0 0/0", "0/1 0/0 0/1", "open"),
        ("trio", "0/1 0/1 0/0", "0/1 0/1:180,20 0/1", "open"),
        ("trio", "0/1 ./. 0/0", "0/1 0/0 0/1", "open"),
        ("trio", "1|0:.:.:7 0/0 0/0", "0|1:.:.:7 0/0 0/1", "fits"),
        ("trio", "0|1:.:.:7 0/0 0/0", "0|1:.:.:7 0/0 0/1", "no"),
        ("trio", "1|0:.:.:7 ./. ./.", "0|1:.:.:7 ./. ./.", "fits"),
        ("duo", "0/1 0/1", "0/1 0/0", "open"),
        ("duo", "0/1 0/1", "0/1 0/1", "no"),
        ("singleton", "0/1", "0/1", "open"),
        ("singleton", "1|0:.:.:7", "0|1:.:.:9", "open"),
        ("singleton", "1|0:.:.:7", "0|1:.:.:7", "fits"),
        ("singleton", "0/1", "1/1", "no"),
        ("ill sibling", "0/1 0/1 0/0 0/1", "0/1 0/0 0/1 0/1", "fits"),
        ("ill sibling", "0/1 0/1 0/0 0/1", "0/1 0/0 0/1 0/0", "no"),
        ("ill sibling", "0/1 0/1 0/0 0/1", "0/1 0/0 0/1 ./.", "open"),
        ("well sibling", "0/1 0/1 0/0 0/1", "0/1 0/0 0/1 0/1", "no"),
        ("well sibling", "0/1 0/1 0/0 0/1", "0/1 0/0 0/1 0/1:40,2", "open"),
        ("ill sibling", "0/1 0/1 0/0 0/1", "0/1 0/0 0/1 0/0:6,0", "open"),
    ],
)
def test_two_hits(family, first, second, verdict):
    found = gene(family, hit(family, first), hit(family, second, 200)).hits
    for own, partner in zip(found, (1, 0), strict=True):
        assert ("compound_het" in own.firm) == (verdict == "fits")
        assert ("compound_het" in own.possible) == (verdict == "open")
        assert own.partners == (() if verdict == "no" else (partner,))


@pytest.mark.parametrize(
    ("first", "second", "caution"),
    [
        ("0/1 1/1 0/0", "0/1 0/0 0/1", "homozygous in unaffected father"),
        ("0|1:20,20:99:7 0/1 0/0", "0|1:20,20:99:7 0/0 0/1", "reads in cis"),
    ],
)
def test_a_pair_keeps_its_label_and_gains_a_caution(first, second, caution):
    assert said("trio", [hit("trio", first), hit("trio", second, 200)]) == ("compound_het", caution)


def test_every_transmission_is_read_back():
    """From the parents' four haplotypes, no pair in cis is claimed and no Mendelian error is found."""
    for haplotypes in itertools.product(itertools.product((0, 1), repeat=2), repeat=4):
        paternal, _, maternal, _ = haplotypes
        if [paternal[site] + maternal[site] for site in (0, 1)] != [1, 1]:
            continue
        hits = []
        for site in (0, 1):
            parents = [sorted((one[site], two[site])) for one, two in (haplotypes[:2], haplotypes[2:])]
            hits.append(hit("trio", "0/1 " + " ".join(f"{a}/{b}" for a, b in parents), 100 + site))
        labels, cautions = said("trio", hits)
        if sum(paternal) != 1:
            assert labels == ""
        elif not any(haplotypes[1] + haplotypes[3]):
            assert labels == "compound_het"
        assert "Mendelian" not in cautions


def test_two_alts_of_one_site_are_in_trans():
    hits = [hit("singleton", "1/2", alts="T,CA", number=number) for number in (1, 2)]
    assert under("recessive", "singleton", *hits).trans == 1


@pytest.mark.parametrize(
    ("family", "deletion", "snv", "labels", "origin"),
    [
        ("trio", "0/1 0/1 0/0", "1/1 0/0 0/1", "compound_het", "mother"),
        ("trio", "0/1 0/1 0/0", "1 0 0/1", "compound_het", "mother"),
        ("trio", "0/1 0/1 0/0", "1/1 0/0 0/0", "de_novo compound_het", None),
        ("singleton", "0/1", "1/1", "compound_het dominant", None),
    ],
)
def test_an_snv_under_a_deletion_is_no_homozygote(family, deletion, snv, labels, origin):
    hits = [hit(family, snv), hit(family, deletion, 50, alts="<DEL>", deleted=range(51, 900))]
    assert said(family, hits) == (labels, "opposite a deletion")
    assert gene(family, *hits).hits[0].origin == origin
    assert under("recessive", family, *hits).fit > 0.9


def test_a_hit_that_may_not_pair_has_no_partner():
    hits = [hit("trio", "0/1 0/1 0/0"), hit("trio", "0/1 0/0 0/1", 200, may_pair=False)]
    assert [found.partners for found in gene("trio", *hits).hits] == [(), ()]


def test_a_gene_of_many_hits_tries_few_pairs_yet_finds_the_one_in_trans():
    hits = [hit("trio", "0/1 0/1 0/0", 100 + place) for place in range(500)]
    found = gene("trio", *hits, hit("trio", "0/1 0/0 0/1", 900))
    assert {each.partners for each in found.hits[:500]} == {(500,)}
    assert sum(len(each.hits) == 2 for each in found.hypotheses) < 5 * 500


@pytest.mark.parametrize(
    ("family", "chromosome", "calls", "mode", "labels"),
    [
        ("singleton", "autosome", "0/1", Mode.RECESSIVE, ""),
        ("trio", "autosome", "0/1 0/0 0/1", Mode.MATERNALLY_EXPRESSED, "dominant"),
        ("trio", "autosome", "0/1 0/0 0/1", Mode.PATERNALLY_EXPRESSED, ""),
        ("girl", "X", "0/1 0 0/1", Mode.X_LINKED_DOMINANT, "x_linked"),
        ("girl", "X", "0/1 0 0/1", Mode.X_LINKED_RECESSIVE, ""),
    ],
)
def test_a_genes_known_mode_changes_its_labels(family, chromosome, calls, mode, labels):
    assert said(family, [hit(family, calls, chromosome=chromosome)], known_modes=[{mode}]) == (labels, "")


def test_no_label_that_rests_on_a_failed_check_is_firm():
    checks = [
        SampleCheck(CheckKind.PARENTAGE, ("son", "dad"), Outcome.FAILED, 0.1, 5000),
        SampleCheck(CheckKind.PARENTAGE, ("son", "mum"), Outcome.PASSED, 0.0, 5000),
    ]
    for calls in (["0/1 0/0 0/0"], ["1/1 0/1 0/1"], ["0/1 0/1 0/0", "0/1 0/0 0/1"]):
        hits = [hit("trio", text, 100 + place) for place, text in enumerate(calls)]
        labels, cautions = said("trio", hits, checks=checks)
        assert labels == ""
        assert cautions.startswith("failed check in father")
        assert "possible" in cautions
    on_x = [hit("trio", "1 0 0/1", chromosome="X")]
    assert said("trio", on_x, checks=checks) == ("x_linked", "")
    wrong_sex = [SampleCheck(CheckKind.SEX, ("son",), Outcome.FAILED, 0.6, 500)]
    assert said("trio", on_x, checks=wrong_sex) == ("", "failed check; possible X-linked")


def test_a_hypothesis_names_the_relative_who_rules_it_out():
    found = under("dominant", "trio", hit("trio", "0/1 0/0 0/1"))
    assert found.verdict is Verdict.DOES_NOT_FIT
    assert found.flags == (Flag(FamilyFlag.ALSO_IN_UNAFFECTED, "mum"),)


@pytest.mark.parametrize("kind", [*FamilyFlag, *CallFlag])
def test_every_flag_has_words(kind):
    calls = hit("trio", "0/1 0/1:3,3:5 0/0").calls
    caution = family_caution(Flag(kind, "dad"), FAMILIES["trio"], calls)
    assert caution.text.endswith(".")
    assert "{" not in caution.label + caution.text


@pytest.mark.parametrize(
    ("call", "labels"),
    [
        ("0/1:37,3:12", ["low allele balance", "low quality"]),
        ("1/1:20,30:99", ["low allele balance"]),
        ("0/1:3,3:50", ["low depth"]),
        ("0/1:20,20:99", []),
    ],
)
def test_weak_calls(call, labels):
    own = hit("singleton", call).calls["son"]
    assert [call_caution(flag, own).label for flag in call_flags(own)] == labels


@pytest.mark.parametrize(
    ("assembly", "position", "chromosome"),
    [
        ("GRCh38", 2_781_479, "autosome"),
        ("GRCh38", 2_781_480, "X"),
        ("GRCh38", 155_000_000, "X"),
        ("GRCh37", 2_750_000, "X"),
        ("GRCh37", 155_000_000, "autosome"),
    ],
)
def test_the_pseudo_autosomal_regions_are_the_assemblys(assembly, position, chromosome):
    assert chromosome_at("X", position, assembly) == chromosome


def test_a_family_past_the_limit_is_refused():
    siblings = tuple(child(f"sib{number}", None, False) for number in range(300))
    family = Family(SON, (DAD, MUM), unsequenced=siblings)
    with pytest.raises(UsageError, match="has 303 people, and the limit is 200"):
        gene(family, hit(family, "0/1 0/0 0/0"))
