"""Frameshifts that a sample carries together."""

import pytest
from builders import codons

# After an insertion in codon 2, the new frame is open until it meets TGA in codons 8 and 9.
GENE = f"cc ATG GCC CAC CAG | CCA CGC CAC GCT GAC {codons('LK' + 'ADEFG' * 5)} | GGC TAA cc"
INSERTION, DELETION, LATE_DELETION = (5, 0, "A"), (17, 1, ""), (35, 1, "")


def annotated(world, *calls, format="GT"):
    """The fields of each change, in the order given."""
    variants = [world.change(*change) for change, _ in calls]
    order = sorted(range(len(calls)), key=variants.__getitem__)
    lines = [world.line(variants[place], format, calls[place][1]) for place in order]
    samples = [f"sample{number}" for number in range(calls[0][1].count("\t") + 1)]
    return [fields for _, fields in sorted(zip(order, world.annotate(lines, samples), strict=True))]


def flags(fields):
    return set(fields["ESM"][0]["Flags"].split("&")) & {"frame_restored", "frame_may_be_restored"}


KEPT, NONE = "very_strong", "not_applicable"


@pytest.mark.parametrize(
    ("first", "second", "flag", "strengths"),
    [
        ("0|1", "0|1", {"frame_restored"}, [NONE, NONE]),
        ("1/1", "1/1", {"frame_restored"}, [NONE, NONE]),
        ("1", "1", {"frame_restored"}, [NONE, NONE]),
        ("1/1", "0/1", {"frame_restored"}, [KEPT, NONE]),
        ("0|1\t0|1", "0|1\t0|0", {"frame_restored"}, [KEPT, NONE]),
        ("0/1", "0/1", {"frame_may_be_restored"}, [KEPT, KEPT]),
        ("0|1:5", "0|1:9", {"frame_may_be_restored"}, [KEPT, KEPT]),
        ("0|1", "1|0", set(), [KEPT, KEPT]),
        ("0/1\t0/0", "0/0\t0/1", set(), [KEPT, KEPT]),
    ],
)
def test_pvs1_stays_unless_every_copy_is_restored(gene, first, second, flag, strengths):
    records = annotated(gene(GENE), (INSERTION, first), (DELETION, second), format="GT:PS")
    assert [fields["ESM_PVS1"] for fields in records] == strengths
    for fields in records:
        assert flags(fields) == flag
        joints = [joint["p"] for joint in fields.get("ESM_JOINT", [])]
        assert joints == ["p.Ala2_Arg6delinsAspProProAlaThr"] * ("frame_restored" in flag)
        assert "sample" not in str(fields)


@pytest.mark.parametrize("genotype", ["0|1", "0/1"])
def test_a_stop_between_them_leaves_both_as_they_are(gene, genotype):
    for fields in annotated(gene(GENE), (INSERTION, genotype), (LATE_DELETION, genotype)):
        assert (flags(fields), "ESM_JOINT" in fields) == (set(), False)
        assert fields["ESM_PVS1"] != NONE


def test_three_indels_restore_the_frame_across_many_batches(gene, small_stretches, monkeypatch):
    small_stretches(chunk_bytes=64)
    monkeypatch.setattr("vcf_esm.pipeline.joint._RECORDS_PER_BATCH", 1)
    calls = [(change, "0|1") for change in (INSERTION, (9, 0, "G"), (17, 0, "T"))]
    for fields in annotated(gene(GENE), *calls):
        assert (fields["ESM_PVS1"], fields["ESM_JOINT"][0]["Partners"].count("&")) == (NONE, 1)
    assert [fields["ESM_PVS1"] for fields in annotated(gene(GENE), *calls[:2])] == [KEPT, KEPT]


@pytest.mark.parametrize(("failed", "call"), [("LowQual", "1/1:0,40:99"), ("PASS", "1/1:0,1:3")])
def test_a_weak_call_restores_no_frame_but_may_be_restored(gene, failed, call):
    world = gene(GENE)
    sound = world.line(world.change(*INSERTION), "GT:AD:GQ", "1/1:0,50:99")
    weak = world.line(world.change(*DELETION), "GT:AD:GQ", call).replace("\t.\t.\tGT", f"\t{failed}\t.\tGT")
    lines = sorted([sound, weak], key=lambda line: int(line.split("\t")[1]))
    found = dict(zip(lines, world.annotate(lines, ["child"]), strict=True))
    assert (found[sound]["ESM_PVS1"], flags(found[sound]), "ESM_JOINT" in found[sound]) == (
        KEPT,
        set(),
        False,
    )
    assert found[weak]["ESM_PVS1"] == NONE


def test_a_restored_frame_has_no_nmd_and_loses_nothing(gene):
    for fields in annotated(gene(GENE), (INSERTION, "0|1"), (DELETION, "0|1")):
        assert not {"ESM_NMD", "ESM_LOST"} & fields.keys()
