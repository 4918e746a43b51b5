"""Other tools' files, from `annotate` through to the report's table."""

import pytest
from builders import ROOT, SHIPPED_CACHE
from reports import Report

from vcf_esm import Scorer, annotate


@pytest.mark.parametrize(
    ("case", "limit", "columns", "expected"),
    [
        (
            "annovar-multiallelic/in.vcf",
            0.01,
            "population_frequency clinvar",
            [" Pathogenic", "1e-05 Pathogenic"],
        ),
        ("annovar-frequency-names/in.vcf", None, "gene population_frequency", ["NPC1 0.33", "TTR 0.0001"]),
        ("clinvar-numeric-clnsig/in.vcf", 0.01, "gene clinvar", ["SMAD4 Pathogenic", "TTR Pathogenic"]),
        ("vep-other-info-key/in.vcf", 0.01, "gene clinvar", ["SMAD4 pathogenic"]),
        ("vep-shift-3prime/in.vcf", None, "population_frequency clinvar", ["1e-05 Pathogenic"]),
        ("splice-site-outside-csq/in.vcf", None, "HGVSc impact", ["c.424+1G>A HIGH"]),
        ("alt-reads-without-ad/in.vcf", None, "alt_reads", ["10", "10"]),
        ("alt-reads-without-ad/strelka.vcf", None, "alt_reads", ["0; 20"]),
        ("plink-di-alleles/in.vcf", None, "gene status", ["SMAD4 unscorable", "TTR scored"]),
    ],
)
def test_the_table(tmp_path, case, limit, columns, expected):
    vcf = tmp_path / "out.vcf"
    annotate(ROOT / "tests/cases" / case, vcf, scorer=Scorer(cache=SHIPPED_CACHE, cached_only=True))
    rows = Report(vcf, [tmp_path / "cache", SHIPPED_CACHE], max_frequency=limit or 1).rows
    assert sorted(" ".join(row[name] for name in columns.split()) for row in rows) == expected
