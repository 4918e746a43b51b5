"""ClinVar's words."""

import pytest

from vcf_esm.knowledge.clinvar import Significance, read_clinvar


@pytest.mark.parametrize(
    ("text", "significance"),
    [
        ("Pathogenic", Significance.PATHOGENIC),
        ("Pathogenic|drug_response", Significance.PATHOGENIC),
        ("Pathogenic/Likely_pathogenic/Pathogenic,_low_penetrance", Significance.LIKELY_PATHOGENIC),
        ("likely_pathogenic&pathogenic&not_provided", Significance.LIKELY_PATHOGENIC),
        ("Conflicting_interpretations_of_pathogenicity|other", Significance.CONFLICTING),
        ("benign&pathogenic", Significance.CONFLICTING),
        ("pathogenic/likely_pathogenic&likely_benign", Significance.CONFLICTING),
        ("2|5", Significance.CONFLICTING),
        ("Uncertain_significance/Uncertain_risk_allele", Significance.UNCERTAIN),
        ("Benign/Likely_benign", Significance.LIKELY_BENIGN),
        ("non-pathogenic", Significance.BENIGN),
        ("no_classification_for_the_single_variant", Significance.OTHER),
        ("not pathogenic", Significance.UNKNOWN),
    ],
)
def test_classes(text, significance):
    assert read_clinvar(text).significance is significance


@pytest.mark.parametrize(
    ("counts", "submissions", "is_mostly_pathogenic"),
    [
        ("Pathogenic(2)|Uncertain_significance(1)", (("Pathogenic", 2), ("Uncertain significance", 1)), True),
        (
            "Pathogenic(2)|Uncertain_significance(2)",
            (("Pathogenic", 2), ("Uncertain significance", 2)),
            False,
        ),
        ("Likely_pathogenic(3)&Benign(1)", (("Likely pathogenic", 3), ("Benign", 1)), True),
        ("Benign(1)%3BPathogenic(3)", (("Benign", 1), ("Pathogenic", 3)), True),
        (r"Benign_(1)\x2cPathogenic_(3)", (("Benign", 1), ("Pathogenic", 3)), True),
        ("Pathogenic,_low_penetrance(3)|Benign(1)", (("Pathogenic, low penetrance", 3), ("Benign", 1)), True),
        ("", (), False),
    ],
)
def test_the_counts_behind_a_conflict(counts, submissions, is_mostly_pathogenic):
    review = "criteria_provided,_conflicting_classifications"
    found = read_clinvar("Conflicting_classifications_of_pathogenicity", review, counts)
    assert (found.submissions, found.supports_pathogenic) == (submissions, is_mostly_pathogenic)
    assert (found.stars, found.is_pathogenic) == (1, False)


def test_veps_pool_leans_pathogenic_unless_it_has_a_benign_call():
    assert read_clinvar("uncertain_significance&pathogenic").is_mostly_pathogenic
    assert not read_clinvar("likely_benign&pathogenic").supports_pathogenic
    assert read_clinvar(".") is None
