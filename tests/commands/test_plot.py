"""`plot`: which isoforms it draws, and how it lines them up."""

import numpy as np
import pytest
from builders import SHIPPED_CACHE, run
from matplotlib.figure import Figure

from vcf_esm.commands.imports import import_clinvar
from vcf_esm.commands.plot import choose_isoforms, plot
from vcf_esm.errors import UsageError
from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.report.geometry import RESIDUE_ORDER
from vcf_esm.report.plot import aligned, difference, draw

FULL, SKIPPING = "MAKQLWEDFGHIR", "MAKQLGHIR"


@pytest.fixture
def world(gene):
    """The reporting transcript skips an exon; a second has it; a third repeats the second."""
    return gene(
        "gccacc ATG GCT AAA CAA CTG | TGG GAA GAT TTT | GGC CAT ATC CGT TAA ggctagcc",
        lambda model: [
            model.without_exon(1, id="T0", tags=("MANE_Select",)),
            model,
            model.without_exon(9, id="T2"),
        ],
    )


def test_isoforms_are_compared_codon_by_codon(world):
    world.store(SKIPPING, -2)
    world.store(FULL, -9)
    scorer = world.scorer()
    model = Annotator(world.reference, scorer, None, {}).mapper.gene(0)
    chosen = choose_isoforms(model, model.isoforms[0].transcript, [])
    assert [transcript.id for transcript in chosen] == ["T0", "T1"]
    base, other = aligned([(transcript, scorer.matrix(transcript.protein)) for transcript in chosen])
    assert base.columns == [0, 1, 2, 3, 4, 9, 10, 11, 12]
    assert other.llr[RESIDUE_ORDER.index("W"), 5] == 0
    to_proline = difference(other, base)[RESIDUE_ORDER.index("P")]
    np.testing.assert_array_equal(to_proline, [-7] * 5 + [np.nan] * 4 + [-7] * 4)
    drawn = [image.get_array() for axes in draw([base, other], "title", {}).axes for image in axes.images]
    assert [grid[RESIDUE_ORDER.index("P"), 0] for grid in drawn] == [-2, -9, -7]


def test_an_uncached_isoform_is_named_and_never_stood_in_for(world, tmp_path, caplog):
    output = tmp_path / "gene.svg"
    with pytest.raises(UsageError, match="no scores by esm2-8m of GENE T0, T1"):
        plot("GENE", output, world.reference, world.scorer())
    assert not output.exists()
    world.store(SKIPPING, -2)
    plot("GENE", output, world.reference, world.scorer())
    assert "T1, which the plot leaves out" in caplog.text
    assert "T0 (MANE Select), 9 residues" in output.read_text()
    assert "minus" not in output.read_text()


def test_unknown_names_and_formats_are_refused(world, tmp_path):
    with pytest.raises(UsageError, match="has no T9; it has T0, T1, T2"):
        plot("GENE", tmp_path / "a.png", world.reference, world.scorer(), isoforms=["T9"])
    with pytest.raises(UsageError, match="must end in"):
        plot("GENE", tmp_path / "a.vcf", world.reference, world.scorer())


def test_the_program_names_the_picture_after_the_gene(tmp_path):
    done = run("plot", "ttr", "--cache", SHIPPED_CACHE, "--cached-only", cwd=tmp_path)
    assert done.returncode == 0
    assert (tmp_path / "TTR.png").read_bytes().startswith(b"\x89PNG")


def test_clinvars_residues_and_the_users_variant_are_marked(world, tmp_path, monkeypatch):
    world.store(SKIPPING, -2)
    world.store(FULL, -9)
    classes = {
        4: "Pathogenic;CLNREVSTAT=reviewed_by_expert_panel",
        7: "Pathogenic;CLNREVSTAT=no_assertion_criteria_provided",
        16: "Benign;CLNREVSTAT=criteria_provided,_single_submitter",
    }
    changes = sorted((world.change(at, 1, "C"), label) for at, label in classes.items())
    header = [f'##INFO=<ID={key},Number=.,Type=String,Description="">' for key in ("CLNSIG", "CLNREVSTAT")]
    clinvar = world.vcf(
        [world.line(change, info=f"CLNSIG={label}") for change, label in changes], header=header
    )
    scorer, figures = world.scorer(), []
    import_clinvar(clinvar, scorer.folders.writable, world.reference)
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
    plot("GENE", tmp_path / "gene.png", world.reference, scorer, variants=["H7P"])
    skipping, full = figures[0].axes[:2]
    for axes, name in ((skipping, "p.His7Pro"), (full, "p.His11Pro")):
        marks = {line.get_label(): list(line.get_xdata()) for line in axes.lines}
        assert (marks["ClinVar pathogenic"], marks["ClinVar benign"]) == ([1], [9])
        assert [(text.get_text().strip(), text.get_position()[0]) for text in axes.texts] == [(name, 10)]
    with pytest.raises(UsageError, match="lies at no residue"):
        plot("GENE", tmp_path / "gene.png", world.reference, scorer, variants=["c.15+12del"])
