"""PS1, PM5 and the gene gate, from ClinVar's alleles."""

from builders import run

from vcf_esm.acmg.pvs1 import Strength
from vcf_esm.base.folders import CacheFolders
from vcf_esm.commands.imports import import_clinvar
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.reference.resolver import Resolver

# Residue 4, Arg, has its codon across the intron.
DRAWING = "gccacc ATG GCT TGG A | GA GAT AAA TTT TAA ggctagcc"
REVIEWS = [
    "no_assertion_criteria_provided",
    "criteria_provided,_single_submitter",
    "criteria_provided,_multiple_submitters,_no_conflicts",
]


def imported(world, *records):
    """Each record is a variant, its class and its stars."""
    lines = [
        world.line(variant, info=f"CLNSIG={words};CLNREVSTAT={REVIEWS[stars]}")
        for variant, words, stars in records
    ]
    header = [f"##INFO=<ID={key},Number=.,Type=String>" for key in ("CLNSIG", "CLNREVSTAT")]
    import_clinvar(world.vcf(lines, header=header), world.cache, world.reference)
    folders = CacheFolders(world.cache)
    index = world.reference.open(folders)
    return Knowledge(folders, index).genes, index.gene(0).transcripts[0]


def test_ps1_and_pm5(gene):
    world = gene(DRAWING)
    serine, other_serine, glycine = (
        world.change(12, 1, "T"),
        world.change(12, 1, "C"),
        world.change(10, 1, "G"),
    )
    genes, transcript = imported(
        world,
        (serine, "Pathogenic", 2),
        (glycine, "Likely_pathogenic", 1),
        (world.change(11, 1, "C"), "Pathogenic", 0),
        (world.change(11, 1, "A"), "Benign", 2),
        (world.change(10, 1, "T"), "Pathogenic", 2),
        (world.change(13, 1, "C"), "Pathogenic", 2),
    )

    def criteria(mutant, allele):
        found = genes.criteria("chr1", transcript, 4, mutant, allele)
        return [(each.code, each.strength, [known.name for known in each.variants]) for each in found]

    by_glycine = ("PM5", Strength.SUPPORTING, ["c.10A>G p.Arg4Gly"])
    assert criteria("S", other_serine) == [("PS1", Strength.STRONG, ["c.12A>T p.Arg4Ser"]), by_glycine]
    assert criteria("G", glycine) == [("PM5", Strength.MODERATE, ["c.12A>T p.Arg4Ser"])]
    position, ref, alt = serine
    for itself in (serine, (position - 1, f"N{ref}N", f"N{alt}N"), None):
        assert criteria("S", itself) == [by_glycine]


def test_a_protein_name_means_the_allele_that_clinvar_knows(gene, tmp_path):
    """The deletion is laid out as CFTR's p.Phe508del, which starts within the codon before."""
    world = gene("ATG AAT ATC ATC TTT GGT AGA TAA")
    folders = CacheFolders(world.cache)
    index = world.reference.open(folders)
    names = {"p.Phe5del": "c.12_14del", "p.Arg7Ser": "c.21A>C", "p.Phe5dup": "c.13_15dup"}
    alleles = [Resolver(index).resolve(f"GENE:{dna}").variant for dna in names.values()]
    imported(world, *((allele[1:], "Pathogenic", 2) for allele in sorted(alleles)))
    resolver = Resolver(index, choose=Knowledge(folders, index).best_known)
    found = [resolver.resolve(f"GENE:{protein}") for protein in names]
    assert [each.variant for each in found] == alleles
    assert "also comes from" in found[0].notes[-1]

    (tmp_path / "list.txt").write_text("GENE p.Phe5del\n")
    for command, output in [("score", "scored.tsv"), ("report", "page.html")]:
        options = ["--cache", world.cache, "--cached-only", "-o", tmp_path / output]
        assert run(command, tmp_path / "list.txt", *options).returncode == 0
        assert "Pathogenic" in (tmp_path / output).with_suffix(".tsv").read_text()


def test_known_residues(gene):
    world = gene(DRAWING)
    genes, transcript = imported(
        world,
        (world.change(4, 2, "TT"), "Pathogenic", 1),
        (world.change(13, 1, "C"), "Likely_benign", 1),
        (world.change(2, 1, "C"), "Pathogenic", 1),
        (world.change(6, 1, "C"), "Benign", 1),
        (world.change(7, 1, "C"), "Uncertain_significance", 1),
        (world.change(15, 2, "AC"), "Pathogenic", 1),
        (world.change(22, 1, "C"), "Pathogenic", 1),
    )
    found = [(known.name, known.clinvar.is_pathogenic) for known in genes.missense("1", transcript)]
    assert found == [("c.4_5delinsTT p.Ala2Phe", True), ("c.13G>C p.Asp5His", False)]


def test_the_gate_counts_stops_frameshifts_and_splice_sites(gene):
    world = gene(DRAWING)
    donor, acceptor = world.at(10) + 1, world.at(11) - 1
    truncating = [
        world.change(8, 1, "A"),
        world.change(5, 1, ""),
        world.change(14, 0, "C"),
        world.edit(donor + 1, 1, "A"),
        world.edit(acceptor - 1, 1, "C"),
    ]
    others = [world.change(4, 1, "T"), world.change(13, 3, ""), world.edit(donor + 2, 1, "C")]
    records = [(variant, "Pathogenic", 1) for variant in truncating + others]
    genes, transcript = imported(world, *records, (world.change(16, 1, "T"), "Uncertain_significance", 1))
    gate = genes.gate("1", transcript)
    assert (gate.pathogenic, gate.truncating, gate.supports_loss_of_function) == (8, 5, True)
