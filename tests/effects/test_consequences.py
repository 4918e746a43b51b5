"""What single alleles do to a protein, on both strands."""

import pytest
from builders import INTRON, codons

from vcf_esm import Rules

# M A K Q L | W E D F | G H I R *
GENE = "gccacc ATG GCT AAA CAA CTG | TGG GAA GAT TTT | GGC CAT ATC CGT TAA ggctagcctgaataaccc"


@pytest.mark.parametrize(
    ("change", "consequence", "c", "p", "status"),
    [
        ((5, 1, "T"), "missense_variant", "c.5C>T", "p.Ala2Val", "not_cached"),
        ((6, 1, "C"), "synonymous_variant", "c.6T>C", "p.Ala2%3D", "synonymous"),
        ((10, 1, "T"), "stop_gained", "c.10C>T", "p.Gln4Ter", "not_cached"),
        ((14, 1, "C"), "missense_variant&splice_region_variant", "c.14T>C", "p.Leu5Pro", "not_cached"),
        ((4, 3, "TGA"), "stop_gained", "c.4_6delinsTGA", "p.Ala2Ter", "not_cached"),
        ((4, 2, "TG"), "missense_variant", "c.4_5delinsTG", "p.Ala2Cys", "not_cached"),
        ((5, 3, "GGG"), "missense_variant", "c.5_7delinsGGG", "p.Ala2_Lys3delinsGlyGlu", "not_cached"),
        ((4, 3, ""), "inframe_deletion", "c.4_6del", "p.Ala2del", "not_cached"),
        ((7, 0, "GCT"), "inframe_insertion", "c.4_6dup", "p.Ala2dup", "not_cached"),
        ((7, 0, "CCC"), "inframe_insertion", "c.6_7insCCC", "p.Ala2_Lys3insPro", "not_cached"),
        ((7, 0, "CCCTGA"), "stop_gained", "c.6_7insCCCTGA", "p.Ala2_Lys3insProTer", "not_cached"),
        ((7, 0, "T"), "frameshift_variant", "c.6dup", "p.Lys3Ter", "not_cached"),
        ((5, 1, ""), "frameshift_variant", "c.5del", "p.Ala2ValfsTer?", "not_cached"),
        ((2, 1, "C"), "start_lost", "c.2T>C", "p.Met1?", "inferred"),
        ((40, 1, "C"), "stop_lost", "c.40T>C", "p.Ter14GlnextTer2", "inferred"),
        ((42, 1, "G"), "stop_retained_variant", "c.42A>G", "p.Ter14%3D", "synonymous"),
        ((41, 0, "C"), "frameshift_variant&stop_lost", "c.40_41insC", "p.Ter14SerextTer4", "inferred"),
        ((5, 1, "N"), "coding_sequence_variant", "c.5C>N", "", "unknown_codon"),
    ],
)
def test_a_change_is_classified_by_its_frame_and_its_protein(gene, change, consequence, c, p, status):
    world = gene(GENE)
    found = world.one(world.change(*change))
    assert (found["Consequence"], found["c"], found["p"], found["Status"]) == (consequence, c, p, status)


def test_a_long_allele_over_an_intact_start_codon_is_not_a_start_loss(gene):
    world = gene(GENE)
    found = world.one(world.edit(world.at(1) - 2, 7, "TTATGGT"))
    assert (found["Consequence"], found["p"]) == ("missense_variant", "p.Ala2Val")


def test_a_duplicated_start_codon_is_read_from_its_first_copy(gene):
    world = gene(GENE)
    found = world.one(world.change(1, 0, "ATGGCT"))
    assert (found["p"], found["Flags"]) == ("p.Met1_Ala2dup", "ambiguous_placement")


def test_an_insertion_that_carries_a_stop_before_the_last_codon_is_a_stop_gain(gene):
    world = gene(GENE)
    assert world.one(world.change(37, 0, "TGA"))["Consequence"] == "stop_gained"


def test_a_repeat_over_an_exon_edge_gives_one_answer_and_keeps_pos(gene):
    world = gene("gccacc ATG GCT AAA CAA CTG [gtaagtaagtcactctaacttctttcag] TGG GAA TAA gg")
    donor = world.at(15) + 1
    spellings = [world.edit(donor + shift, 4, "") for shift in (0, 2, 6)]
    spellings.append(world.edit(donor, 0, "GTAA"))
    *deletions, insertion = world.annotate(spellings)
    assert deletions == [{}] * 3
    assert insertion["ESM"][0]["Consequence"] == "intron_variant"
    assert (insertion["ESM"][0]["Flags"], insertion["ESM_STATUS"]) == ("ambiguous_placement", "unscorable")
    written = [line.split("\t")[1] for line in world.output.read_text().splitlines() if line[0] != "#"]
    assert written == [str(position) for position, _, _ in spellings]


def test_a_deletion_that_can_spare_the_splice_site_is_coding_however_it_is_written(gene):
    world = gene(GENE)
    in_exon, in_donor = world.annotate([world.edit(world.at(15) + shift, 1, "") for shift in (0, 1)])
    assert in_exon == in_donor
    assert in_exon["ESM"][0]["Consequence"] == "frameshift_variant&splice_region_variant"
    assert in_exon["ESM"][0]["Flags"] == "ambiguous_placement"


@pytest.mark.parametrize(
    ("start", "length", "terms"),
    [
        (11, 9, "splice_donor_variant&coding_sequence_variant"),
        (
            11,
            5 + len(INTRON) + 12 + 6,
            "exon_loss_variant&splice_acceptor_variant&splice_donor_variant&coding_sequence_variant",
        ),
    ],
)
def test_a_deletion_across_a_junction_gives_no_protein_as_a_fact(gene, start, length, terms):
    world = gene(GENE)
    found = world.one(world.change(start, length, ""))
    assert (found["Consequence"], found["HGVSp"]) == (terms, "")
    assert (found["ESM_STATUS"], found["Protein_position"]) == (
        "unscorable",
        "4-13" if "exon_loss" in terms else "6-13",
    )


def test_two_deletions_of_one_record_carry_their_numbers(gene):
    world = gene(GENE)
    position, ref, alt = world.change(4, 6, "")
    (fields,) = world.annotate([(position, ref, f"{alt},{ref[:4]}")])
    assert [entry["ALLELE_NUM"] for entry in fields["ESM"]] == ["1", "2"]
    assert fields["ESM"][0]["p"] == "p.Ala2_Lys3del"
    assert fields["ESM"][1]["Amino_acids"] in ("A/-", "K/-")


@pytest.mark.parametrize("symbol", ["*", "<NON_REF>", "<*>", "<X>", "."])
def test_only_real_alleles_are_scored(gene, symbol):
    world = gene(GENE)
    world.store("MAKQLWEDFGHIR", -3)
    position, ref, alt = world.change(5, 1, "T")
    alone, beside = world.annotate([(position, ref, symbol), (position, ref, f"{symbol},{alt}")])
    assert alone == {}
    assert (beside["ESM_LLR"], beside["ESM_STATUS"]) == (".,-3.000", ".,scored")
    assert [entry["ALLELE_NUM"] for entry in beside["ESM"]] == ["2"]


@pytest.mark.parametrize("symbol", ["<DEL>", "<INS:ME:ALU>", "<CNV>", "G]chr2:198982]", ".A"])
def test_a_structural_allele_with_no_extent_is_unscorable_with_its_gene(gene, symbol):
    world = gene(GENE)
    world.store("MAKQLWEDFGHIR", -3)
    position, ref, alt = world.change(5, 1, "T")
    (fields,) = world.annotate([(position, ref, f"{symbol},{alt}")])
    assert (fields["ESM_GENE"], fields["ESM_STATUS"]) == ("GENE,GENE", "unscorable,scored")
    assert [(entry["Status"], entry["p"]) for entry in fields["ESM"]] == [
        ("no_end" if symbol in ("<DEL>", "<CNV>") else "structural", ""),
        ("scored", "p.Ala2Val"),
    ]


def test_missense_indel_and_stop_scores_have_fields_of_their_own(gene):
    world = gene(GENE)
    changes = [
        world.change(5, 1, "T"),
        world.change(4, 3, ""),
        world.change(10, 1, "T"),
        world.change(5, 1, ""),
    ]
    records = world.annotate(changes, scorer=world.scorer(cached_only=False))
    scores = [{"ESM_LLR", "ESM_LLR_MIN", "ESM_INDEL", "ESM_STOP"} & fields.keys() for fields in records]
    assert scores == [{"ESM_LLR", "ESM_LLR_MIN"}, {"ESM_INDEL"}, {"ESM_STOP"}, {"ESM_STOP"}]
    assert float(records[1]["ESM_INDEL"]) == -abs(float(records[1]["ESM"][0]["PLLR"]))


def test_mitochondrial_genes_use_their_own_code_and_have_no_nmd(gene):
    world = gene("ATA TGA AAA CGA GCT T", contigs=("chrM",))
    tryptophan, stop, start = world.annotate(
        [world.change(5, 1, "C"), world.change(10, 1, "A"), world.change(3, 1, "G")]
    )
    assert tryptophan["ESM"][0]["p"] == "p.Trp2Ser"
    assert (stop["ESM"][0]["p"], stop["ESM"][0]["NMD"], stop["ESM"][0]["Flags"]) == ("p.Arg4Ter", "", "")
    assert start["ESM"][0]["Consequence"] == "start_retained_variant"
    assert world.one(world.change(16, 1, "C"))["Consequence"] == "stop_lost"


def test_a_chrm_of_another_length_is_passed_through_with_a_warning(gene):
    world = gene("ATG TGA AAA CGA GCT TAA", contigs=("MT",))
    line = world.line(world.change(5, 1, "C"), contig="chrM")
    assert world.annotate([line], header=["##contig=<ID=chrM,length=16571>"]) == [{}]
    assert "Mitochondrial records are not scored" in world.summary.warnings[0]


def test_a_transcript_on_x_and_y_is_found_on_both_and_counted_once(gene):
    world = gene(GENE, contigs=("chrX", "chrY"))
    world.store("MAKQLWEDFGHIR", -3)
    on_x, on_y = world.annotate([world.line(world.change(5, 1, "T"), contig=name) for name in "XY"])
    assert on_x == on_y
    assert (len(on_x["ESM"]), on_x["ESM_LLR_SD"], on_x["ESM_ISV"]) == (1, "0.000", "0")


def test_selenocysteine_is_read_through_and_an_unexplained_stop_is_flagged(gene):
    drawing = "cc ATG GCT TGA AAA CAA TAA cc"
    explained = gene(drawing, selenocysteines=(38,))
    after, at = explained.annotate([explained.change(10, 1, "G"), explained.change(9, 1, "G")])
    assert (after["ESM"][0]["p"], after["ESM"][0]["Flags"]) == ("p.Lys4Glu", "")
    assert (at["ESM"][0]["p"], at["ESM"][0]["Status"]) == ("p.Sec3Trp", "odd_residue")
    unexplained = gene(drawing)
    assert unexplained.one(unexplained.change(10, 1, "G"))["Flags"] == "internal_stop"


@pytest.mark.parametrize("phase", [1, 2])
def test_a_fragment_is_read_in_its_phase_flagged_and_not_counted(gene, phase):
    world = gene("CC"[:phase] + "GCT AAA CAA CT", phase=phase, tags=("cds_start_NF", "cds_end_NF"))
    found = world.one(world.change(phase + 2, 1, "T"), scorer=world.scorer(cached_only=False))
    assert (found["p"], found["Flags"], found["Status"]) == ("p.Ala2Val", "cds_start_NF&cds_end_NF", "scored")
    assert "ESM_LLR_MIN" not in found
    assert world.one(world.change(phase + 7, 1, "T"))["NMD"] == ""


def test_a_start_codon_other_than_atg_is_methionine_and_gets_no_llr(gene):
    world = gene("cc CTG GCT AAA TAA cc")
    world.store("MAK", -4)
    start, second = world.annotate([world.change(2, 1, "C"), world.change(5, 1, "T")])
    assert (start["ESM"][0]["Status"], start["ESM"][0]["LLR"]) == ("inferred", "")
    assert second["ESM_LLR"] == "-4.000"


def with_bases_after_stop(count):
    """Q3 is `count` bases before the only junction."""
    rest = codons("ADEFGHIKLMNPRSTVWYADEFGHIK*")
    return f"cc ATG GCT CAA {rest[:count]} | {rest[count:]} cc"


@pytest.mark.parametrize(("distance", "call"), [(49, "escape"), (50, "escape"), (51, "trigger")])
def test_nmd_needs_over_50_bases_after_the_stop(gene, distance, call):
    world = gene(with_bases_after_stop(distance))
    found = world.one(world.change(7, 1, "T"))
    assert (found["ESM_NMD"], found["NMD"], found["NMD_distance"]) == (call, call, str(distance))


def test_nmd_of_a_frameshift_is_judged_at_its_new_stop(gene):
    world = gene(f"cc ATG GCT {'CAC' * 25} | CAC CTA ACC TAA cc")
    found = world.one(world.change(5, 1, ""))
    assert (found["p"], found["NMD"], found["NMD_distance"]) == ("p.Ala2ValfsTer28", "escape", "-7")


def test_a_single_exon_escapes_with_no_distance_and_no_new_stop_gets_no_call(gene):
    world = gene("cc ATG GCT CAA GGC TAA cc")
    stop, frameshift = world.annotate([world.change(7, 1, "T"), world.change(5, 1, "")])
    assert (stop["ESM_NMD"], stop["ESM"][0]["NMD_distance"]) == ("escape", "")
    assert "ESM_NMD" not in frameshift


@pytest.mark.parametrize(
    ("rule", "field", "entry"),
    [(None, "uncertain", "escape"), ("coding", "escape", "escape"), ("transcript", "trigger", "trigger")],
)
def test_an_intron_in_the_3_prime_utr_sets_the_two_nmd_rules_apart(gene, rule, field, entry):
    world = gene(f"cc ATG GCT | GCT CAA GGC TAA {'ca' * 30} | cccc")
    found = world.one(world.change(10, 1, "T"), rules=Rules(rule))
    assert (found["ESM_NMD"], found["NMD"], found["Flags"]) == (field, entry, "nmd_rules_differ")


def test_alleles_and_changes_past_their_limits_get_a_status(gene):
    world = gene(GENE)
    for inserted in ("GCA" * 512, "GCA" * 4000):
        found = world.one(world.change(7, 0, inserted))
        assert (found["Status"], found["ESM_STATUS"]) == ("too_long", "unscorable")


@pytest.mark.parametrize("flank", [5, 400])
def test_a_duplicated_exon_is_inferred_in_every_spelling(gene, flank):
    intron = f"[gt{'acttc' * 40}{'ctcaa' * 50}ag]"
    world = gene(f"cc ATG GCT AAA {intron} TGG GAA GA {intron.replace('ct', 'cc')} T TTT TAA cc")
    start, end = world.models[0].exons[1][0] - flank, world.models[0].exons[1][1] + flank
    spellings = [
        world.edit(at, 0, world.sequence[at:end] + world.sequence[start:at])
        for at in (start, world.at(12), end)
    ]
    assert [fields["ESM"][0]["Status"] for fields in world.annotate(spellings)] == ["inferred"] * 3


def test_a_substitution_over_an_intact_splice_site_is_judged_by_its_exonic_bases(gene):
    world = gene(GENE)
    spared, hit = world.annotate([world.change(14, 8, f"CG{donor}AAGA") for donor in ("GT", "GC")])
    assert (spared["ESM"][0]["p"], spared["ESM"][0]["c"]) == ("p.Leu5Pro", "c.14_15+6delinsCGGTAAGA")
    assert hit["ESM"][0]["Status"] == "across_junction"


@pytest.mark.parametrize(
    ("number", "length", "bases", "p"),
    [
        (10, 10, "CTGTAAG", "p.Asn4del"),
        (13, 7, "GGGCTGTAAG", "p.Asn4_Leu5insGly"),
        (7, 13, "GTAACCTGTAAG", "p.Arg3ValfsTer5"),
        (7, 13, "", "p.Arg3Ter"),
    ],
)
def test_a_long_allele_over_the_stop_codon_is_judged_by_the_protein(gene, number, length, bases, p):
    world = gene("cc ATG GCT CGT AAC CTG TAA ctgacc")
    assert world.one(world.change(number, length, bases))["p"] == p
