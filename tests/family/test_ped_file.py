"""PED files as labs write them, and `##PEDIGREE` lines."""

import pytest

from vcf_esm.errors import VcfEsmError
from vcf_esm.family.ped_file import declared_pedigree, read_ped
from vcf_esm.family.pedigree import Person, Sex

SAMPLES = ["mum", "kid", "dad"]
TRIO = {
    "kid": Person("kid", "dad", "mum", Sex.MALE, True),
    "dad": Person("dad", None, None, Sex.MALE, False),
    "mum": Person("mum", None, None, Sex.FEMALE, False),
}
PLAIN = "F kid dad mum 1 2\nF dad 0 0 1 1\nF mum 0 0 2 1\n"


def read(tmp_path, text, samples=SAMPLES, encoding="utf-8"):
    (tmp_path / "a.ped").write_bytes(text.encode(encoding))
    return read_ped(tmp_path / "a.ped", samples)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(" ", "\t").replace("\n", "\t\t\r\n"),
        PLAIN.replace(" ", "\t\t"),
        PLAIN.replace(" ", "\t").replace("dad\t0", "dad\t\t0"),
        PLAIN.replace(" ", "   ").replace("\n", " A A\n"),
        "#Family ID\tIndividual ID\tPaternal ID\tMaternal ID\tSex\tPhenotype\n# a note\n\n" + PLAIN,
        "Exported from the lab's system on 3 May 2026\nFID IID PAT MAT SEX PHENO\n" + PLAIN + PLAIN,
        "#FID IID SID PAT MAT SEX PHENO1\n" + PLAIN.replace("F kid", "F kid 0").replace("0 0", "0 0 0"),
        "#IID\tPAT\tMAT\tSEX\tPHENO1\n" + PLAIN.replace("F ", "").replace(" ", "\t"),
        "fid,,iid,pat,mat,sex,pheno\n" + PLAIN.replace("F ", "F  ").replace(" ", ","),
        PLAIN + "G x 0 0 9 1\n",
        "Family 12\n" + PLAIN + "G other 0 0 1 2\n",
        "F,kid,dad,mum,M,affected\nF,dad,,,male,unaffected\nF,mum,.,NA,Female,1.0\n",
        'sample;sex;affected;mother;father;family\n"kid";1;2;mum;dad;F\ndad;0;1;0;0;F\nmum;2;1;-9;-9;F\n',
        "sample_id,family_id,father_id,mother_id,sex,phenotype\nkid,F,dad,mum,1,2\ndad,F,,,1,1\nmum,F,,,2,1",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_spellings_of_one_trio(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding=encoding).people == TRIO


def test_names_with_spaces_and_plinks_names(tmp_path):
    tabbed = PLAIN.replace(" ", "\t").replace("kid", "my kid")
    assert read(tmp_path, tabbed, ["my kid"]).people["my kid"].mother == "mum"
    assert read(tmp_path, PLAIN, ["F_kid", "F_mum"]).people["F_kid"].mother == "F_mum"


def test_a_parent_needs_no_row_and_no_sample(tmp_path):
    family = read(tmp_path, "F kid dad mum 1 2\n", ["kid", "mum", "stranger"]).family_of("kid")
    assert family.relatives == (Person("mum", sex=Sex.FEMALE),)
    assert family.unsequenced == (Person("dad", sex=Sex.MALE, is_sequenced=False),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace("dad mum", "mum dad"), "mum is female and the father of kid"),
        (PLAIN + "F kid 0 0 1 2\n", "line 4: kid is listed twice"),
        (PLAIN + "G kid 0 0 1 2\n", "kid is in two families"),
        (PLAIN.replace("F dad", "G dad"), "different families"),
        (PLAIN.replace("dad 0 0", "dad kid 0"), "their own ancestor"),
        (PLAIN.replace("1 2", "1 1"), "nobody as affected"),
        (PLAIN.replace("1 2", "1 3"), "line 1: the phenotype is '3'"),
        (PLAIN.replace("F kid", "kid"), "line 1: a row needs six columns"),
        ("F a 0 0 1 2\n", r"lacks the affected \(a\). It has mum, kid, dad"),
        ("", "nobody as affected"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(VcfEsmError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("key", ["ID", "Child"])
def test_the_headers_lines(key):
    lines = [
        f"##PEDIGREE=<{key}=kid,Father=dad,Mother=mum>",
        f'##PEDIGREE=<{key}="a, b",Mother=mum>',
        "##PEDIGREE=<ID=tumour,Original=kid>",
    ]
    family = declared_pedigree(lines, [*SAMPLES, "a, b", "tumour"]).family_of("kid")
    assert [(person.name, person.is_affected) for person in family.members] == [
        ("kid", True),
        ("dad", False),
        ("mum", False),
        ("a, b", None),
    ]


@pytest.mark.parametrize("family", ["0", "{}", "STUDY"])
def test_only_the_parents_columns_make_relatives(tmp_path, family):
    rows = ["kid dad mum 1 2", "dad 0 0 1 1", "mum 0 0 2 1", "other 0 0 2 2"]
    text = "".join(f"{family.format(row.split()[0])} {row}\n" for row in rows)
    pedigree = read(tmp_path, text, [*SAMPLES, "other"])
    assert [person.name for person in pedigree.family_of("kid").relatives] == ["dad", "mum"]
    assert not pedigree.family_of("other").relatives


def test_any_other_code_of_sex_is_unknown(tmp_path):
    assert read(tmp_path, PLAIN.replace("1 2", "3 2")).people["kid"].sex is None


def test_unsequenced_namesakes_in_two_families_link_nobody(tmp_path):
    pedigree = read(tmp_path, "A a 1 2 1 2\nA b 1 2 1 2\nB c 1 2 1 2\nB 1 0 0 1 2\n", ["a", "b", "c"])
    assert [person.name for person in pedigree.family_of("a").relatives] == ["b"]
    assert not any(person.is_affected for person in pedigree.family_of("a").unsequenced)
    assert not pedigree.family_of("c").relatives


def test_roles(tmp_path):
    rows = [
        "kid dad mum 1",
        "sis dad mum 2",
        "half 0 mum 1",
        "mum 0 gran 2",
        "uncle 0 gran 1",
        "cousin uncle 0 0",
        "baby kid wife 2",
    ]
    family = read(tmp_path, "".join(f"F {row} 2\n" for row in rows)).family_of("kid")
    assert {name: family.role(name) for name in family.people} == {
        "kid": "proband",
        "dad": "father",
        "mum": "mother",
        "sis": "sister",
        "half": "half-brother",
        "gran": "maternal grandmother",
        "uncle": "maternal uncle",
        "cousin": "maternal cousin",
        "baby": "daughter",
        "wife": "relative",
    }
