"""The reporting transcript, the spread over isoforms, overlapping genes and panels."""

from dataclasses import replace

import pytest

from vcf_esm import Rules, Sensitivity
from vcf_esm.errors import MalformedInputError, UsageError

GENE = "cc ATG GCT AAA CAA | TGG GAA GAT | CAT ATC CGT | GGC TTT TAA cc"
FULL, SKIPS_SECOND, SKIPS_THIRD = "MAKQWEDHIRGF", "MAKQHIRGF", "MAKQWEDGF"


def three(first=(), second=(), third=()):
    return lambda model: [
        replace(model, tags=first),
        model.without_exon(1, id="T2", tags=second),
        model.without_exon(2, id="T3", tags=third),
    ]


@pytest.mark.parametrize(
    ("tags", "reporting"),
    [
        ({}, "T1"),
        ({"second": ["CCDS"], "third": ["CCDS"]}, "T2"),
        ({"second": ["CCDS"], "third": ["appris_principal_1"]}, "T3"),
        ({"second": ["Ensembl_canonical"], "third": ["appris_principal_1"]}, "T2"),
        ({"second": ["Ensembl_canonical"], "third": ["MANE_Select"]}, "T3"),
    ],
)
def test_the_reporting_transcript_follows_the_annotation(gene, tags, reporting):
    world = gene(GENE, three(**tags))
    found = world.one(world.change(5, 1, "T"))
    assert found["ESM_TRANSCRIPT"] == found["Feature"] == reporting


def test_the_users_list_comes_before_mane(gene):
    world = gene(GENE, three(["MANE_Select"]))
    assert world.one(world.change(5, 1, "T"), transcripts="T3")["ESM_TRANSCRIPT"] == "T3"
    assert "reporting_transcript=user_list, MANE_Select" in world.output.read_text()


def test_no_other_isoform_stands_in_but_mane_plus_clinical(gene):
    for tags, status, transcript, llr in [
        ((), "other_isoform", "T2", "."),
        (["MANE_Plus_Clinical"], "scored", "T3", "-9.000"),
    ]:
        world = gene(GENE, three(second=["MANE_Select"], third=tags))
        world.store(FULL, -2)
        world.store(SKIPS_THIRD, -9)
        found = world.one(world.change(17, 1, "T"))
        assert (found["ESM_STATUS"], found["ESM_TRANSCRIPT"], found.get("ESM_LLR")) == (
            status,
            transcript,
            llr,
        )
        assert (found["ESM_LLR_MIN"], found["ESM_LLR_MAX"], found["ESM_LLR_SD"]) == (
            "-9.000",
            "-2.000",
            "3.500",
        )


@pytest.mark.parametrize(
    ("scores", "sensitive", "status"),
    [
        ((-3, -8.5, -5), "1", "scored"),
        ((-7, -12, -12), "0", "scored"),
        ((-1, -8, -8), "0", "scored"),
        ((-4.1, -8.1, -5), "0", "scored"),
        ((-3, -9, None), "1", "partial"),
        ((-3, -4, None), None, "partial"),
        ((-7.5, -7.5, None), "0", "partial"),
        ((None, None, None), None, "not_cached"),
    ],
)
def test_isoform_sensitivity(gene, scores, sensitive, status):
    world = gene(GENE, three())
    for protein, score in zip((FULL, SKIPS_SECOND, SKIPS_THIRD), scores, strict=True):
        if score is not None:
            world.store(protein, score)
    found = world.one(world.change(5, 1, "T"))
    assert (found.get("ESM_ISV"), found["ESM_STATUS"]) == (sensitive, status)
    assert world.summary.isoform_sensitive == (sensitive == "1")


def test_only_distinct_complete_protein_coding_isoforms_are_counted(gene):
    def isoforms(model):
        decayed = model.without_exon(2, id="T4", biotype="nonsense_mediated_decay")
        return [model, replace(model, id="T2"), model.without_exon(1, id="T3"), decayed]

    world = gene(GENE, isoforms)
    for protein, score in ((FULL, -2), (SKIPS_SECOND, -4), (SKIPS_THIRD, -20)):
        world.store(protein, score)
    found = world.one(world.change(5, 1, "T"))
    assert (found["ESM_LLR_MIN"], found["ESM_LLR_SD"], found["ESM_ISV"]) == ("-4.000", "1.000", "0")
    assert found["ESM"][-1]["LLR"] == "-20.000"
    assert (
        world.one(world.change(5, 1, "T"), rules=Rules(sensitivity=Sensitivity(-3, -3, 1)))["ESM_ISV"] == "1"
    )


def test_of_overlapping_genes_the_most_severe_change_and_then_the_lower_score_reports(gene):
    world = gene(GENE, lambda model: [model, model.without_exon(1, id="U1", gene="OTHER")])
    world.store(FULL, -2)
    world.store(SKIPS_SECOND, -9)
    both, only_first = world.annotate([world.change(5, 1, "T"), world.change(17, 1, "T")])
    assert (both["ESM_GENE"], both["ESM_LLR"], both["ESM_LLR_MAX"], both["ESM_ISV"]) == (
        "OTHER",
        "-9.000",
        "-9.000",
        "0",
    )
    assert only_first["ESM_GENE"] == "GENE"


def test_scores_are_joined_by_sequence_and_not_by_id(gene):
    world, renamed, edited = gene(GENE), gene(GENE, id="NEW"), gene(GENE.replace("TTT", "TAT"))
    world.store(FULL, -2)
    assert renamed.one(renamed.change(5, 1, "T"), scorer=world.scorer())["ESM_LLR"] == "-2.000"
    assert edited.one(edited.change(5, 1, "T"), scorer=world.scorer())["ESM_STATUS"] == "not_cached"


def test_esm1b_earns_the_published_points_except_in_mitochondrial_genes(gene):
    world = gene(GENE, three())
    world.store(FULL, -12.5, "esm1b")
    world.store(SKIPS_SECOND, -3, "esm1b")
    found = world.one(world.change(5, 1, "T"), scorer=world.scorer("esm1b"))
    assert (found["ESM_POINTS"], found["Flags"]) == ("2", "points_disagree")
    mitochondrial = gene(GENE, contigs=("MT",))
    found = mitochondrial.one(mitochondrial.change(5, 1, "T"), scorer=world.scorer("esm1b"))
    assert found["ESM_LLR"] == "-12.500" and "ESM_POINTS" not in found


@pytest.fixture
def two_genes(gene):
    return gene(GENE, lambda model: [model, model.without_exon(1, id="U1", gene="OTHER")])


def requested(world, **panel):
    records = world.annotate([world.change(5, 1, "T"), world.change(17, 1, "T")], **panel)
    return [fields["ESM_GENE"] if fields["ESM_STATUS"] != "not_requested" else None for fields in records]


@pytest.mark.parametrize(
    "saved",
    [
        b"OTHER\n",
        b"\xef\xbb\xbfother \r\n\r\n",
        "Gene Symbol\r\nOTHER\r\n".encode("utf-16"),
        b"# cardiac panel\nID_OTHER # by its ID\n",
        b'Panel v2;;\n;;\nDisease;HGNC symbol;Note\n"Caf\xe9; au lait";OTHER;not GENE\n',
        b"1\tOTHER\tAD\n2\tOTHER\tAR\n",
    ],
)
def test_gene_lists_as_people_save_them(two_genes, saved):
    (two_genes.folder / "panel.txt").write_bytes(saved)
    assert requested(two_genes, genes=two_genes.folder / "panel.txt") == ["OTHER", None]
    assert not [warning for warning in two_genes.summary.warnings if "--genes" in warning]


def test_the_model_runs_only_for_the_panel(two_genes):
    scorer = two_genes.scorer(cached_only=False)
    found = two_genes.one(two_genes.change(5, 1, "T"), genes="OTHER", scorer=scorer)
    assert [entry["Status"] for entry in found["ESM"]] == ["scored", "not_requested"]
    assert scorer.residues_computed == len(SKIPS_SECOND)


def test_unknown_genes_are_named(two_genes):
    assert requested(two_genes, genes="GENE, TYPO") == ["GENE", "GENE"]
    assert "TYPO" in two_genes.summary.warnings[0]
    with pytest.raises(UsageError, match="TYPO"):
        requested(two_genes, genes="TYPO")
    with pytest.raises(UsageError, match="no file"):
        requested(two_genes, genes="panel.txt")
    with pytest.raises(MalformedInputError, match="into a date"):
        requested(two_genes, genes="GENE,2-Sep")


def test_regions_count_from_0_in_bed_and_from_1_when_typed(two_genes):
    position = two_genes.change(17, 1, "T")[0]
    bed = two_genes.folder / "regions.bed"
    bed.write_text(f"track name=x\nchrom\tstart\tend\n1\t{position - 1}\t{position}\tname\r\n")
    for regions in (bed, f"chr1:{position}", f"chr1:1,000-2,000,chr1:{position}-{position}"):
        assert requested(two_genes, regions=regions) == [None, "GENE"]
    assert requested(two_genes, regions=f"chr1:{position + 1}-{position + 2}") == [None, None]
    with pytest.raises(MalformedInputError, match="ends before"):
        requested(two_genes, regions="chr1:50-20")


def test_a_ragged_list_loses_no_gene_and_typed_numbers_are_chromosomes(two_genes):
    assert requested(two_genes, genes=["OTHER", "OTHER", "OTHER, GENE"]) == ["GENE", "GENE"]
    assert requested(two_genes, regions="1,21,22") == ["GENE", "GENE"]
    requested(two_genes, regions="chr1:1-2")
    assert "touches no coding exon" in two_genes.summary.warnings[0]


def test_in_a_tie_a_read_through_gene_gives_way(gene):
    def genes(model):
        return [replace(model, id="A1", gene="A-THROUGH", biotype="nonsense_mediated_decay"), model]

    world = gene(GENE, genes)
    world.store(FULL, -2)
    assert world.one(world.change(5, 1, "T"))["ESM_GENE"] == "GENE"


def test_a_cache_without_the_heads_scores_is_pointed_out(world):
    world.store("MAKQLWEDFGHIR", -5, "esm2-650m")
    found = world.one(world.change(5, 1, "T"), scorer=world.scorer("esm2-650m"))
    assert found["ESM_LLR"] == "-5.000" and "ESM_PATH" not in found
    assert "1 scored entries lack PATH" in world.summary.warnings[0]


def test_another_isoforms_exon_does_not_hide_a_lost_splice_site(gene):
    def with_longer_exons(model):
        (start, end), (second, last), *rest = model.exons
        return [
            replace(model, tags=["MANE_Select"]),
            replace(model, id="T2", exons=[(start, end + 6), (second - 3, last), *rest]),
        ]

    world = gene(GENE, with_longer_exons)
    donor, acceptor = world.at(12) + 1, world.at(13) - 1
    for variant, consequence, description in [
        (world.edit(donor, 1, "A"), "splice_donor_variant", "c.12+1G>A"),
        (world.edit(acceptor, 1, "A"), "splice_acceptor_variant", "c.13-1G>A"),
        (world.edit(donor + 1, 3, ""), "splice_donor_variant", "c.12+2_12+4del"),
    ]:
        found = world.one(variant)
        assert found["ESM_TRANSCRIPT"] == "T1"
        assert (found["Consequence"], found["c"], found["Status"]) == (
            consequence,
            description,
            "across_junction" if "donor" in consequence else "inferred",
        )
        assert [entry["Feature"] for entry in found["ESM"]] == ["T1", "T2"]
    assert world.one(world.edit(donor + 3, 1, "C"))["ESM_STATUS"] == "other_isoform"
    assert [entry["Status"] for entry in world.one(world.edit(world.at(21) + 1, 1, "A"))["ESM"]] == [
        "inferred"
    ] * 2


@pytest.mark.parametrize("isoforms", ["all", "reporting"])
def test_what_the_isoforms_left_out_could_change_is_missing(gene, isoforms):
    world = gene(
        "cc ATG GCT | AAA CAA | GGC TAA cc",
        lambda model: [
            replace(model, tags=["MANE_Select"]),
            replace(model, id="T2"),
            model.without_exon(1, id="T3"),
        ],
    )
    world.store("MAKQG", -2)
    world.store("MAG", -12)
    shared, own = world.annotate([world.change(5, 1, "T"), world.change(8, 1, "T")], isoforms=isoforms)
    keys = "ESM_LLR", "ESM_LLR_MIN", "ESM_LLR_MAX", "ESM_LLR_SD", "ESM_ISV"
    spread = ["-12.000", "-2.000", "5.000", "1"] if isoforms == "all" else [None] * 4
    assert [shared.get(key) for key in keys] == ["-2.000", *spread]
    # T2 has the reporting transcript's protein, so leaving it out leaves nothing open.
    assert [own.get(key) for key in keys] == ["-2.000", "-2.000", "-2.000", "0.000", "0"]
