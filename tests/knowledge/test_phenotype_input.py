"""`--hpo`, as people type and save it."""

import json

import pytest
from hpo_files import write_release

from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import MalformedInputError, UsageError
from vcf_esm.knowledge.hpo import Hpo
from vcf_esm.knowledge.hpo_store import import_hpo
from vcf_esm.knowledge.phenotype_input import read_phenotypes

BOTH = ["Seizure", "Intellectual disability, severe"]


@pytest.fixture(scope="module")
def hpo(tmp_path_factory):
    folders = CacheFolders(tmp_path_factory.mktemp("cache"))
    import_hpo(write_release(tmp_path_factory.mktemp("release")), folders)
    return Hpo.open(folders)


@pytest.fixture
def read(hpo, tmp_path):
    def read(text, probands=("child",)):
        (tmp_path / "terms").write_text(text)
        return read_phenotypes(tmp_path / "terms", hpo, probands, ["mother", "S 2"])

    return read


def names(phenotype):
    return [term.name for term in phenotype.terms]


@pytest.mark.parametrize(
    "text",
    [
        "HP:0001250,HP:0010864",
        "hp:1250 HP_0010864 HP0001250",
        "HP:0001250; http://purl.obolibrary.org/obo/HP_0010864",
        "fits, intellectual disability, severe",
        "Seizure (HP:0001250), Intellectual disability, severe (HP:0010864)",
        "HP:0001250 Seizure\nHP:0010864\tIntellectual disability, severe",
        "Seizure\tHP:0001250\nIntellectual disability, severe\tHP:0010864",
        "# The patient's terms\nHP:0001250  # since birth\n\nHP:0010864",
        "1. HP:0001250\n2. HP:0010864",
        '["HP:0001250", "HP:0010864"]',
        'HPO ID,Name\nHP:0001250,Seizure\nHP:0010864,"Intellectual disability, severe"',
        "HPO ID,Name\nHP:0001250,Seizure\nHP:0010864,Intellectual disability, severe",
        "Phenotype\nSeizure\nIntellectual disability, severe",
    ],
)
def test_a_list_typed_or_saved(hpo, read, text):
    for phenotype in (read_phenotypes(text, hpo, ["child"])["child"], read(text)["child"]):
        assert (names(phenotype), phenotype.notes) == (BOTH, ())


@pytest.mark.parametrize(
    "text",
    [
        "sample\thpo\nchild\tHP:0001250,HP:0010864\nS 2\tHP:0001251\nother\tHP:0001945",
        "Terms of March\n\nFamily;Patient ID;Phenotype\nchild;S 2;Ataxia\nF;child;Seizure\nF;;HP:0010864",
        "#id,terms\nchild,HP:0001250,HP:0010864\nS 2,HP:0001251",
        "name,hpo1,hpo2\nchild,Seizure,HP:0010864\nS 2,Ataxia,NA",
        "child\tHP:0001250;HP:0010864\nS 2\tAtaxia",
        "child: HP:0001250 HP:0010864\nS 2,HP:0001251",
        "HP:0001250\tchild\nHP:0010864\tchild\nHP:0001251\tS 2",
        "F\tchild\t0\t0\t1\t2\tHP:0001250,HP:0010864\nchild\tS 2\t0\t0\t1\t2\tHP:0001251",
    ],
)
def test_a_table_gives_each_proband_their_own(read, text):
    found = read(text, ["child", "S 2", "S3"])
    assert [names(phenotype) for phenotype in found.values()] == [BOTH, ["Ataxia"], []]
    assert not found["child"].notes and "no terms" in found["S3"].notes[0]


@pytest.mark.parametrize(
    "text",
    ["sample,hpo\nS9,HP:0001250", "S9\tHP:0001250", "ann HP:0001250\nbob HP:0001251", "mother,Seizure"],
)
def test_other_peoples_terms_are_never_the_probands(read, text):
    with pytest.raises(UsageError, match=r"none for a proband \(child\)"):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "Absent speech, no ataxia",
        "Absent speech\nNOT HP:0001251",
        "Absent speech\nHP:0001251 (excluded)",
        "Absent speech\nHP:0001251\tAtaxia\tabsent",
        "HP:0001344,-HP:0001251",
        "!HP:0001251 HP:0001344",
        "hpo\texcluded\nHP:0001344\tfalse\nHP:0001251\ttrue",
        "sample\thpo\tobserved\nchild\tHP:0001344\tyes\nchild\tHP:0001251\tno",
        "sample\tfeatures\tabsent features\nchild\tHP:0001344\tHP:0001251",
        "subject: {id: P1}\nphenotypicFeatures:\n- type: {id: 'HP:0001344'}\n"
        "- type: {id: 'HP:0001251'}\n  negated: true",
    ],
)
def test_an_excluded_feature_is_not_present(read, text):
    phenotype = read(text)["child"]
    assert names(phenotype) == ["Absent speech"]
    assert [term.name for term in phenotype.excluded] == ["Ataxia"]


def test_one_list_for_several_probands_is_pointed_out(read):
    found = read("Seizure", ["child", "S 2"])
    assert names(found["S 2"]) == ["Seizure"] and "every proband" in found["child"].notes[0]


def packet(subject, term):
    features = [{"type": {"id": term}}, {"type": {"id": "HP:0001945"}, "excluded": True}]
    return {"id": "packet", "subject": {"id": subject}, "phenotypicFeatures": features}


def test_phenopackets(read):
    patient, relative = packet("Patient 1", "HP:0001250"), packet("mother", "HP:0001251")
    for document in (patient, {"proband": patient, "relatives": [relative]}):
        phenotype = read(json.dumps(document))["child"]
        assert names(phenotype) == ["Seizure"] and "taken to be the proband" in phenotype.notes[-1]
    members = [relative, packet("child", "HP:0001250")]
    for document in ({"members": members}, members):
        found = read(json.dumps(document), ["child", "mother"])
        assert list(map(names, found.values())) == [["Seizure"], ["Ataxia"]]
    for document, probands in ((relative, ["child"]), (patient, ["child", "S 2"])):
        with pytest.raises(UsageError, match="none for a proband"):
            read(json.dumps(document), probands)
    for text in (json.dumps(patient)[:-3], '{"phenotypicFeatures": [3]}'):
        with pytest.raises(MalformedInputError, match="phenopacket"):
            read(text)


@pytest.mark.parametrize(
    ("text", "added", "note"),
    [
        ("HP:0002279", ["Seizure"], "HP:0002279 is obsolete in HPO, and is read as Seizure (HP:0001250)"),
        ("HP:0000057", ["Ataxia"], "read as Ataxia"),
        ("Clumsy gait", ["Ataxia"], "read as Ataxia"),
        ("HP:0001251 Seizure", ["Ataxia"], "labelled 'Seizure'"),
        ("HP:0000058", [], "no single successor, and is left out. Nearest: Seizure (HP:0001250); Fever"),
        ("siezure", [], "'siezure' is not a term of HPO 2020-02-02, and is left out. Nearest: Seizure"),
        ("Spells", [], "Nearest: Seizure"),
        ("ASD", [], "Nearest: Autistic behavior (HP:0000729); Atrial septal defect"),
        ("HP:0010865", [], "Nearest: Intellectual disability, severe"),
        ("HP:0000006", [], "not a phenotypic abnormality"),
        ("Ataxia, no ataxia", [], "both present and excluded"),
        ("unusual facial features", [], "'unusual facial features' is not a term"),
    ],
)
def test_a_term_that_is_not_used_as_given_is_named(read, text, added, note):
    phenotype = read(f"{text}\nFever")["child"]
    assert names(phenotype) == [*added, "Fever"]
    assert note in phenotype.notes[0]


def test_nothing_usable_is_an_error(hpo):
    for text, message in (("siezure", "Nearest: Seizure"), ("", "no terms"), ("terms.txt", "no file")):
        with pytest.raises(UsageError, match=message):
            read_phenotypes(text, hpo, ["child"])
