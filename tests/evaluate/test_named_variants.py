"""`evaluate` on a lab's table of names."""

import os

from builders import SHIPPED_CACHE, run

from vcf_esm import Scorer
from vcf_esm.evaluate import Question, Signed, evaluate

ROWS = {
    "TTR,c.148G>A,Pathogenic,0.9": "chr18 31592974 . G A . . CLNSIG=Pathogenic",
    "TTR,c.76G>A,Benign,0.1": "chr18 31592902 . G A . . CLNSIG=Benign",
}


def test_names_get_the_scores_of_their_vcf(tmp_path):
    scorer = Scorer(cache=[tmp_path / "cache", SHIPPED_CACHE], cached_only=True)
    others = ["TTR,c.148C>A,LP,", "TTR,c.200+40del,LB,", "SMAD4,c.403C>T,P,"]
    (tmp_path / "lab.csv").write_text("\n".join(["Gene,cDNA,ACMG class,REVEL", *ROWS, *others]))
    header = '##fileformat=VCFv4.2\n##INFO=<ID=CLNSIG,Number=.,Type=String,Description="">\n'
    lines = ["#CHROM POS ID REF ALT QUAL FILTER INFO", *ROWS.values(), ""]
    (tmp_path / "lab.vcf").write_text(header + "\n".join(lines).replace(" ", "\t"))
    named = evaluate(tmp_path / "lab.csv", None, Question(compare=[Signed("REVEL", True)]), scorer=scorer)
    *missense, stop = named.variants.kept
    expected = evaluate(tmp_path / "lab.vcf", scorer=scorer).variants.kept
    for one, other in zip(missense, expected, strict=True):
        assert (one.scores, one.points, one.protein, one.gene) == (
            other.scores,
            other.points,
            other.protein,
            "TTR",
        )
    assert (missense[0].name, missense[0].others) == ("ENST00000237014.8:c.148G>A", {"REVEL": 0.9})
    assert (stop.kind, stop.nmd) == ("stop-gain", "trigger")
    assert named.variants.left_out == {
        "the name was not resolved": 1,
        "no score: the protein is unchanged": 1,
    }
    assert any("Line 4: ENST00000237014.8 has G there, not C" in warning for warning in named.warnings)


def test_accents_in_an_ascii_locale(tmp_path):
    text = "gene\tclassé\tLLR\nA\t1\t-9\nA\t0\t-1\nA\tbénin\t-2\n"
    (tmp_path / "lab.tsv").write_text(text, "utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run("evaluate", tmp_path / "lab.tsv", "--label", "classé", "-o", tmp_path / "out", env=ascii_only)
    assert done.returncode == 0 and b"label not understood: 'b?nin'" in done.stdout
    assert "bénin" in (tmp_path / "out/summary.txt").read_text("utf-8")
