"""Importing frequencies and ClinVar, and finding alleles in them."""

import gzip
import random
import sqlite3

import pytest
from builders import SHIPPED_CACHE, run

from vcf_esm import Reference
from vcf_esm.base.folders import CacheFolders
from vcf_esm.commands import maintenance
from vcf_esm.commands.imports import import_clinvar, import_frequencies
from vcf_esm.errors import CacheError, MalformedInputError, UsageError, WrongAssemblyError
from vcf_esm.knowledge import store_writer
from vcf_esm.knowledge.clinvar import Significance
from vcf_esm.knowledge.external import ExternalReader
from vcf_esm.knowledge.frequencies import Doubt
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.record import Record

COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"


def sites(path, *records, header=()):
    """Each record is `CHROM POS REF ALT INFO`, with FILTER and ID after that if they matter."""
    lines, keys = [], {}
    for record in records:
        contig, position, ref, alt, info, passed, name = [*record.split(), "PASS", "."][:7]
        lines.append("\t".join([contig, position, name, ref, alt, ".", passed, info]))
        keys |= dict.fromkeys(pair.partition("=")[0] for pair in info.split(";"))
    declared = [f'##INFO=<ID={key},Number=A,Type=String,Description="">' for key in keys]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["##fileformat=VCFv4.2", *header, *declared, COLUMNS, *lines, ""]))
    return path


def reader_of(cache, index=None, assembly=None):
    return ExternalReader(Header([], COLUMNS), knowledge=Knowledge(CacheFolders(cache), index, assembly))


def known(reader, allele):
    contig, position, ref, alt = allele.split()
    return reader.read(Record(f"{contig}\t{position}\t.\t{ref}\t{alt}\t.\t.\t.".encode()), 1)


def test_contig_names_padding_and_alts_do_not_matter(tmp_path):
    records = [
        "chr1 100 TGTC T,AGTC,TGTCGTC,*,<DEL>,tgta AF=0.25,0.0119,3.23e-05,0.5,0.5,1",
        "chrM 8860 A G AF=0.99",
        "NC_000023.11 7 AC GT AF=0",
    ]
    import_frequencies([sites(tmp_path / "gnomad.vcf", *records)], tmp_path)
    reader = reader_of(tmp_path)
    expected = {
        "1 100 TGTC T": 0.25,
        "1 100 TGTCAA TAA": 0.25,
        "NC_000001.11 100 T A": 0.0119,
        "chr1 99 CTG CAG": 0.0119,
        "1 100 T TGTC": 3.23e-05,
        "1 103 C A": 1,
        "MT 8860 A G": 0.99,
        "chrX 7 AC GT": 0,
        "1 100 T C": None,
        "1 100 G A": None,
        "1 100 T TGTT": None,
        "2 100 T A": None,
        "1 100 T <DEL>": None,
    }
    assert {allele: known(reader, allele).frequency for allele in expected} == expected
    assert known(reader, "1 100 T A").frequency_source == "gnomad"


def test_fields_need_not_be_declared(tmp_path):
    (tmp_path / "a.vcf").write_text(f"{COLUMNS}\n1\t5\t.\tA\tG\t.\t.\tAN=10;AF=0.2\n")
    import_frequencies([tmp_path / "a.vcf"], tmp_path)
    found = known(reader_of(tmp_path), "1 5 A G")
    assert (found.frequency, found.frequency_doubt) == (0.2, Doubt.FEW_ALLELES)


def test_a_store_that_has_none_of_a_vcfs_alleles_is_pointed_out(tmp_path):
    import_frequencies([sites(tmp_path / "chr21.vcf", "21 5 A G AF=0.2")], tmp_path)
    reader = reader_of(tmp_path)
    for position in range(1, 501):
        assert not reader.warnings()
        known(reader, f"1 {position} A G")
    assert "None of the 500 alleles" in reader.warnings()[0]


def test_every_allele_of_an_unsorted_file_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(store_writer, "_ALLELES_AT_ONCE", 1)
    draw = random.Random(1)
    alleles = {
        f"{draw.choice('12')} {draw.randrange(1, 40_000)} A {draw.choice(['C', 'G', 'AC', 'ACG', 'TT'])}": (
            draw.randrange(1, 1000) / 10 ** draw.randrange(3, 9)
        )
        for _ in range(45_000)
    }
    file = sites(tmp_path / "a.vcf", *(f"{allele} AF={value}" for allele, value in alleles.items()))
    import_frequencies([file], tmp_path)
    reader = reader_of(tmp_path)
    assert file.stat().st_size > 2**20
    assert {allele: known(reader, allele).frequency for allele in alleles} == alleles


def test_an_indel_is_found_wherever_in_a_repeat_it_is_written(gene):
    world = gene("gccacc ATG GCT CAG CAG CAG CAG TGG TAA ggctagcc")
    deletions = [world.change(start, 3, "") for start in range(7, 17)]
    insertions = [world.change(start, 0, "CAG") for start in (7, 13, 19)] + [world.change(8, 0, "AGC")]
    records = ["1 {} {} {} AF=0.2".format(*deletions[4]), "1 {} {} {} AF=0.3".format(*insertions[1])]
    import_frequencies([sites(world.folder / "a.vcf", *records)], world.cache, world.reference)
    reader = reader_of(world.cache, world.reference.open(CacheFolders(world.cache)))
    others = [world.change(7, 6, ""), world.change(8, 0, "CAG"), world.change(17, 3, "")]
    found = [
        known(reader, "chr1 {} {} {}".format(*each)).frequency for each in deletions + insertions + others
    ]
    assert found == [0.2] * 10 + [0.3] * 4 + [None] * 3


@pytest.mark.parametrize(
    ("info", "expected"),
    [
        ("AF=0.2;AN=9000;nhomalt=55", (0.2, 0.2, Doubt.NONE, 55)),
        ("AC=900;AN=9000", (0.1, 0.1, Doubt.NONE, None)),
        ("AC=2;AF=0.2", (0.2, None, Doubt.FEW_ALLELES, None)),
        ("AC=400;AF=0.2", (0.2, 0.2, Doubt.NONE, None)),
        ("AF=0.2;AN=1998;nhomalt=0", (0.2, None, Doubt.FEW_ALLELES, 0)),
        ("AF=0.2;nhomalt=55 RF", (0.2, None, Doubt.FAILED_SITE, None)),
        ("AF_grpmax=0.2;AF=0.001;AN_grpmax=2000;grpmax=afr", (0.2, 0.2, Doubt.NONE, None)),
        ("AF_popmax=0.2;AF=0.001;AN_popmax=100", (0.001, 0.001, Doubt.NONE, None)),
        ("AF_grpmax=0.2;AF=0.001;grpmax=mid", (0.001, 0.001, Doubt.NONE, None)),
    ],
)
def test_what_is_kept_of_a_frequency(tmp_path, info, expected):
    import_frequencies([sites(tmp_path / "a.vcf", f"1 5 A G {info}")], tmp_path)
    found = known(reader_of(tmp_path), "1 5 A G")
    assert (found.frequency, found.trusted_frequency, found.frequency_doubt, found.homozygotes) == expected


def test_a_cohort_stands_beside_gnomad_and_a_second_import_replaces_its_own(tmp_path, caplog):
    gnomad = sites(tmp_path / "gnomad.vcf", "1 5 A G AF=0.3", "1 6 A G AF=0.001")
    lab = sites(tmp_path / "lab.vcf", "1 6 A G AF=0.6;AN=400", "1 7 A G AF=0.1;AN=400")
    import_frequencies([gnomad, lab], tmp_path)
    assert "--min-alleles" in caplog.text
    assert known(reader_of(tmp_path), "1 6 A G").trusted_frequency == 0.001
    newer = sites(tmp_path / "newer.vcf", "1 6 A G AF=0.5;AN=400")
    assert "replaces" in import_frequencies([newer], tmp_path, name="lab", min_alleles=200)
    reader = reader_of(tmp_path)
    assert [known(reader, f"1 {position} A G").trusted_frequency for position in (5, 6, 7)] == [
        0.3,
        0.5,
        None,
    ]
    with pytest.raises(UsageError, match="same name"):
        import_frequencies([lab, sites(tmp_path / "other/lab.vcf", "1 5 A G AF=0.3")], tmp_path)


def test_far_from_exons_only_the_rarest_alleles_are_left_out(gene):
    world = gene(f"gccacc ATG GCT [gt{'c' * 1200}ag] TGG TAA ggctagcc")
    near, deep, common, pathogenic = (
        world.edit(world.at(6) + offset, 1, "T") for offset in (6, 300, 301, 800)
    )
    clinvar = sites(world.folder / "clinvar.vcf", "1 {} {} {} CLNSIG=Pathogenic".format(*pathogenic))
    import_clinvar(clinvar, world.cache, world.reference)
    frequencies = {near: 0.00001, deep: 0.0001, common: 0.00011, pathogenic: 0.00001}
    records = ["1 {} {} {} AF={}".format(*allele, value) for allele, value in frequencies.items()]
    import_frequencies([sites(world.folder / "a.vcf", *records)], world.cache)
    reader = reader_of(world.cache)
    unseen = world.change(4, 1, "T")
    found = [known(reader, "1 {} {} {}".format(*allele)) for allele in [*frequencies, unseen]]
    assert [each.frequency for each in found] == [0.00001, None, 0.00011, 0.00001, None]
    assert (found[1].frequency_doubt, found[4].frequency_doubt) == (Doubt.NOT_KEPT, Doubt.NONE)
    lines = [world.line(allele) + "\n" for allele in frequencies]
    marked = reader.rows_of_interest(Block("".join(lines).encode(), 8, "in.vcf", 1))
    assert marked.tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        (["1 5 A G DP=3"], "has neither AF"),
        (["1 5 A G AF=."], "no record has one"),
        (["1 5 A G AF=0.1", "1 6 A G AF=12"], "line 5 .* 12 is not a share"),
        (["1 5 A G,T AF=0.1,0.2", "1 6 A G AF=3%"], "line 5 .* '3%', which is not a number"),
        (["1 5000000000 A G AF=0.1"], "past the end"),
    ],
)
def test_a_bad_file_leaves_the_earlier_import(tmp_path, records, message):
    import_frequencies([sites(tmp_path / "a.vcf", "1 5 A G AF=0.3")], tmp_path)
    with pytest.raises(MalformedInputError, match=message):
        import_frequencies([sites(tmp_path / "a.vcf", *records)], tmp_path)
    assert known(reader_of(tmp_path), "1 5 A G").frequency == 0.3
    assert len(list((tmp_path / "knowledge").iterdir())) == 1


def test_data_of_another_assembly_is_refused_or_kept_apart(tmp_path):
    cache = [tmp_path, SHIPPED_CACHE]
    index = Reference().open(CacheFolders(SHIPPED_CACHE))
    old = sites(tmp_path / "a.vcf", "18 5 A G AF=0.3", header=["##contig=<ID=18,length=78077248>"])
    with pytest.raises(WrongAssemblyError, match=r"another assembly \(GRCh37\)"):
        import_frequencies([old], cache)
    with pytest.raises(WrongAssemblyError, match="GRCh37, and not GRCh38"):
        import_frequencies([old], cache, assembly="hg38")
    import_frequencies([old], cache, assembly="GRCh37")
    assert known(reader_of(cache, assembly="GRCh37"), "18 5 A G").frequency == 0.3
    reader = reader_of(cache, index)
    assert known(reader, "18 5 A G").frequency is None
    assert "does not fit this reference (GRCh38)" in reader.warnings()[0]


def test_a_file_that_names_no_assembly_is_judged_by_its_refs(tmp_path):
    index = Reference().open(CacheFolders(SHIPPED_CACHE))
    wrong = sites(tmp_path / "a.vcf", *(f"18 {31592900 + step} A G AF=0.3" for step in range(40)))
    with pytest.raises(WrongAssemblyError, match="REF differs"):
        import_frequencies([wrong], [tmp_path, SHIPPED_CACHE])
    import_frequencies([wrong], tmp_path)
    assert reader_of(tmp_path).has_frequencies and not reader_of(tmp_path, index).has_frequencies


def test_an_mnv_is_no_commoner_than_its_rarest_snv(tmp_path):
    records = ["1 5 A G AF=0.3", "1 6 C T AF=0.4 RF", "1 7 G A AF=0.2", "1 7 GA TT AF=0.001"]
    import_frequencies([sites(tmp_path / "a.vcf", *records)], tmp_path)
    reader = reader_of(tmp_path)
    assert known(reader, "1 5 ACG GCA").trusted_frequency == 0.2
    assert known(reader, "1 5 ACG GCT").frequency is None
    assert known(reader, "1 7 GA TT").trusted_frequency == 0.001
    failed = known(reader, "1 5 AC GT")
    assert (failed.frequency, failed.trusted_frequency) == (0.3, None)


@pytest.mark.parametrize(("length", "frequency"), [(16569, 0.3), (16571, None)])
def test_the_mitochondrion_of_hg19_is_not_looked_up(tmp_path, length, frequency):
    import_frequencies([sites(tmp_path / "a.vcf", "MT 3243 A G AF=0.3")], tmp_path)
    header = Header([f"##contig=<ID=chrM,length={length}>"], COLUMNS)
    reader = ExternalReader(header, knowledge=Knowledge(CacheFolders(tmp_path)))
    assert known(reader, "chrM 3243 A G").frequency == frequency


def test_a_few_coding_records_among_many_show_the_assembly(tmp_path):
    far = [f"18 {1000 + step} A G AF=0.3" for step in range(9000)]
    coding = [f"18 {31592960 + step} A G AF=0.3" for step in range(12)]
    cache = [tmp_path, SHIPPED_CACHE]
    with pytest.raises(WrongAssemblyError, match="REF differs"):
        import_frequencies([sites(tmp_path / "a.vcf", *far, *coding)], cache)
    assert "(unknown assembly)" in import_frequencies([sites(tmp_path / "a.vcf", *far)], cache)
    right = sites(tmp_path / "b.vcf", *far, "18 31592974 G A AF=0.3")
    assert "(GRCh38)" in import_frequencies([right], cache)


def test_the_cache_commands_cover_the_stores(tmp_path):
    def clinvar_of(date, words):
        return sites(tmp_path / "clinvar.vcf", f"1 5 A G CLNSIG={words} . 77", header=[f"##fileDate={date}"])

    first, second = tmp_path / "first", tmp_path / "second"
    frequencies = sites(tmp_path / "lab.vcf", "1 5 A G AF=0.3")
    assert run("cache", "import-frequencies", frequencies, "--cache", first).returncode == 0
    assert (
        run("cache", "import-clinvar", clinvar_of("20260226", "Pathogenic"), "--cache", first).returncode == 0
    )
    import_clinvar(clinvar_of("2023-07-10", "Benign"), second)
    assert "ClinVar from clinvar.vcf of 2026-02-26" in maintenance.info(first)
    maintenance.merge([second], first)
    maintenance.merge([first], second)
    for cache in (first, second):
        found = known(reader_of(cache), "1 5 A G")
        assert (found.frequency, found.clinvar.words, found.clinvar.variation_id) == (0.3, "Pathogenic", 77)
    assert maintenance.verify(second).count(": sound") == 2
    with sqlite3.connect(second / "knowledge/clinvar-unknown.sqlite") as database:
        database.execute("UPDATE windows SET number = number + 1")
    with pytest.raises(CacheError, match=r"ClinVar store .* is damaged"):
        maintenance.verify(second)


def test_clinvars_real_file(data, tmp_path):
    file = data / "knowledge/clinvar_20260226.grch38.cancer_genes.vcf.gz"
    import_clinvar(file, tmp_path)
    reader = reader_of(tmp_path)
    lines = [line for line in gzip.decompress(file.read_bytes()).splitlines() if b";CLNSIG=" in line]
    for line in lines[::7]:
        record = Record(line)
        if record.alts != ["."]:
            found = reader.read(record, 1).clinvar
            assert found.variation_id == int(line.split(b"\t")[2])
            assert found.words.replace(" ", "_") == record.value("CLNSIG")
            assert found.significance is not Significance.UNKNOWN and found.stars is not None
