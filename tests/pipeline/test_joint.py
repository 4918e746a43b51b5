"""SNVs that share a codon."""

from dataclasses import replace

import pytest

# Leu3 is CTA: TTA and CTC are Leu too, and TTC is Phe. The junction splits Gln5.
GENE = "cc ATG GCT CTA GGC C | AA GAA TAA cc"


def pair(world, first, second, format="GT"):
    variants = sorted([(world.change(7, 1, "T"), first), (world.change(9, 1, "C"), second)])
    return [world.line(variant, format, genotype) for variant, genotype in variants]


@pytest.mark.parametrize(
    ("format", "first", "second", "flagged", "joint"),
    [
        ("GT", "0|1", "0|1", True, True),
        ("GT", "0|1", "1|0", True, False),
        ("GT", "0/1", "0/1", True, False),
        ("GT", "1/1", "0/1", True, True),
        ("GT", "1", "1", True, True),
        ("GT", "0/0", "0/1", False, False),
        ("GT", "./.", "1/1", False, False),
        ("GT:PS", "0|1:5", "0|1:5", True, True),
        ("GT:PS", "0|1:5", "0|1:9", True, False),
        ("GT:PGT:PID", "0/1:0|1:5_C_T", "0/1:0|1:5_C_T", True, True),
        ("GT:PGT:PID", "0/1:0|1:5_C_T", "0/1:1|0:5_C_T", True, False),
    ],
)
def test_carriers_are_flagged_and_changes_in_cis_are_joined(gene, format, first, second, flagged, joint):
    world = gene(GENE)
    world.store("MALGQE", -6)
    for fields in world.annotate(pair(world, first, second, format), samples=["proband"]):
        assert (fields["ESM"][0]["Flags"] == "same_codon") == flagged
        assert fields["ESM_STATUS"] == "synonymous"
        found = [(each["c"], each["p"], each["LLR"]) for each in fields.get("ESM_JOINT", [])]
        assert found == [("c.7_9delinsTTC", "p.Leu3Phe", "-6.000")] * joint


def test_snvs_of_different_samples_or_codons_are_not_paired(gene):
    world = gene(GENE)
    apart = world.annotate(pair(world, "1|1\t0|0", "0|0\t1|1"), samples=["a", "b"])
    beside = [
        world.line(variant, "GT", "1|1")
        for variant in sorted([world.change(9, 1, "C"), world.change(10, 1, "T")])
    ]
    for fields in [*apart, *world.annotate(beside, samples=["a"])]:
        assert not fields["ESM"][0]["Flags"] and "ESM_JOINT" not in fields


def test_three_snvs_make_one_change_which_the_model_scores(gene):
    world = gene(GENE)
    variants = sorted(world.change(number, 1, base) for number, base in zip((4, 5, 6), "TAA", strict=True))
    records = world.annotate(
        [world.line(variant, "GT", "1|0") for variant in variants],
        samples=["a"],
        scorer=world.scorer(cached_only=False),
    )
    for fields in records:
        (joint,) = fields["ESM_JOINT"]
        assert (joint["p"], joint["Status"], joint["Partners"].count("&")) == ("p.Ala2Ter", "scored", 1)


def test_a_codon_split_by_an_intron_is_paired_across_many_batches(gene, small_stretches, monkeypatch):
    small_stretches(chunk_bytes=64)
    monkeypatch.setattr("vcf_esm.pipeline.joint._RECORDS_PER_BATCH", 1)
    world = gene(GENE)
    first, last = sorted([world.change(13, 1, "T"), world.change(14, 1, "C")])
    between = [(position, world.chromosome[position - 1], "<*>") for position in range(first[0] + 1, last[0])]
    lines = [world.line(variant, "GT", "0|1") for variant in [first, *between, last]]
    records = world.annotate(lines, samples=["a"])
    assert [fields["ESM_JOINT"][0]["p"] for fields in (records[0], records[-1])] == ["p.Gln5Ser"] * 2
    assert world.output.read_text().splitlines()[-len(lines) + 1 : -1] == lines[1:-1]


def test_unsorted_input_says_that_pairs_may_be_missed(world):
    lines = [world.line(world.change(number, 1, "T"), "GT", "0/1") for number in (20, 5)]
    world.annotate(lines, samples=["a"])
    assert "not sorted" in world.summary.warnings[0]


def test_a_joint_change_at_an_exons_edge_is_in_the_splice_region(gene):
    world = gene(GENE)
    for numbers, is_near in [((7, 9), False), ((10, 11), True), ((13, 14), True)]:
        variants = sorted(world.change(number, 1, "T") for number in numbers)
        for fields in world.annotate(
            [world.line(variant, "GT", "1|1") for variant in variants], samples=["a"]
        ):
            assert ("splice_region_variant" in fields["ESM_JOINT"][0]["Consequence"]) == is_near


def test_a_base_in_a_splice_site_joins_no_codon_of_that_transcript(gene):
    def with_earlier_acceptor(model):
        first, (start, end) = model.exons
        return [
            replace(model, tags=["MANE_Select"]),
            replace(model, id="T2", exons=[first, (start - 3, end)]),
        ]

    world = gene(GENE, with_earlier_acceptor)
    variants = sorted([world.edit(world.at(14) - 1, 1, "C"), world.change(15, 1, "C")])
    for fields in world.annotate([world.line(variant, "GT", "1|1") for variant in variants], samples=["a"]):
        assert (fields["ESM"][0]["Feature"], fields["ESM"][0]["Flags"]) == ("T1", "")
        assert [joint["Feature"] for joint in fields["ESM_JOINT"]] == ["T2"]


@pytest.mark.parametrize(
    ("stop", "neighbour", "base", "is_undone"),
    [
        ("0|1", "0|1", "C", True),
        ("0/1", "1/1", "C", True),
        ("0|1", "0|1", "G", False),
        ("0|1", "1|0", "C", False),
        ("0/1", "0/1", "C", False),
        ("1|1", "0|1", "C", False),
        ("0|1\t0|1", "0|1\t0|0", "C", False),
        ("0/1:25,25:99", "1/1:0,1:3", "C", False),
    ],
)
def test_a_stop_loses_its_evidence_if_sound_neighbours_undo_every_copy(
    gene, stop, neighbour, base, is_undone
):
    # CAA becomes TAA. With the neighbour it is TAC, or TAG, which is still a stop.
    world = gene(f"cc ATG GCT CAA {'GCT' * 30} | GAA TAA cc")
    calls = sorted([(world.change(7, 1, "T"), stop), (world.change(9, 1, base), neighbour)])
    lines = [world.line(variant, "GT:AD:GQ", call) for variant, call in calls]
    records = world.annotate(lines, samples=["a", "b"][: stop.count("\t") + 1])
    (fields,) = [each for each in records if each["ESM"][0]["p"] == "p.Gln3Ter"]
    found = fields["ESM_PVS1"], fields["ESM"][0]["PVS1_steps"], fields.get("ESM_NMD"), fields["ESM"][0]["NMD"]
    if is_undone:
        assert found == ("not_applicable", "nonsense&stop_undone", None, "")
    else:
        assert found == ("very_strong", "nonsense&decay", "trigger", "trigger")
    if ":" in neighbour:
        assert (fields["ESM"][0]["Flags"], "ESM_JOINT" in fields) == ("", False)
