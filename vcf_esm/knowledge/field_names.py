"""What other tools call the things that we read: one pattern for each thing, whichever tool wrote it."""

import re
from collections.abc import Iterable

_SURVEY = (
    r"gnomad|exac|topmed|1000g(enomes)?(p3)?|1kgp?|tgp|kgp|esp|alfa|allofus|regeneronme"
    # gnomAD's own keys, copied with no prefix.
    r"|popmax|grpmax|fafmax|joint|exomes?|genomes?"
)
_RELEASE = r"[vr]?\d|aug|siv?|frz|hg|grch|[eg]|wes|wgs"
_PART = r"all|total|global|adj|controls|non|cancer|neuro|ukb|tcga|psych|sv|cnv|mt|mito|chrm"
_MEASURE = r"af_hom|a?af|faf9[59]_max|faf|freq(uency)?|allele"
_GROUP = r"afr|amr|ami|asj|eas|eur|fin|mid|nfe|sas|oth|remaining|aa|ea|(fe)?male|xx|xy|a[cn]|n?hom(alt)?"
# Whole surveys and their highest large group: every word is one of the above, but for a user's prefix. A
# founder population is no guide, because a pathogenic allele can be common there.
FREQUENCY = (
    # The first is gnomAD's own key for mtDNA.
    rf"af_hom|(?=.*(af|all(?!ofus|ele)|freq))(?!({_GROUP})_)([a-z0-9]+_(?=gnomad|exac|topmed|1000g|esp|alfa|allofus|regeneron))?"
    rf"(({_PART}|{_MEASURE})_?)*({_SURVEY})([_.]?({_SURVEY}|{_RELEASE}|{_PART}|{_MEASURE}))*"
)
_PREFIX = r"(.*[_.])?"
_ANNOVAR_GENES = r"[._](ref|ens|known|ncbirefseq|wgencodegencode)\w*"

FREQUENCY_OF_ANY_GROUP = rf"{_PREFIX}(max_a?af(_all)?|popfreqmax|dbnsfp_popmax_af)"
# ClinVar's own verdict comes first, then dbNSFP's older copy of it, then VEP's pool of all submissions.
SIGNIFICANCE = (
    r"(?!dbnsfp)(.*[_.])?(clnsig|clinvar_?(cln)?sig(nificance)?|clinsig|clinical_?significance)",
    r"dbnsfp_clinvar_clnsig",
    rf"{_PREFIX}clin_sig",
)
REVIEW = (
    rf"(?!dbnsfp){_PREFIX}(clnrevstat|clinvar_?(clnrevstat|revstat|review)|review_?status)",
    r"dbnsfp_clinvar_review",
    rf"{_PREFIX}(cln|clinvar_?|gold_?)stars",
)
CONFLICT = rf"{_PREFIX}(clnsigconf|clinvar_?(cln)?sigconf)"
VARIATION_ID = r"clinvar(_?(variation)?_?id)?|clnvid"
STRUCTURAL_FREQUENCY = r".*(sv|cnv)([_.]|af).*|.*[_.](sv|cnv)"
# Scores, and not the ranks, classes or raw values that come with them.
REVEL = rf"{_PREFIX}revel(_score)?"
ALPHA_MISSENSE = rf"{_PREFIX}(am_pathogenicity|alpha_?missense(_score|_pathogenicity)?)"
CADD = rf"{_PREFIX}cadd(_?v?[\d._]*\d)?_?phred(_hg\d+)?|cadd"
SPLICE_AI = rf"{_PREFIX}(ds_[ad][gl]|splice_?ai(_pred)?(_(ds|max|score|delta))*)"
CONSEQUENCE = rf"consequence|annotation|(exonic)?func{_ANNOVAR_GENES}"
IMPACT = r"(annotation_|putative_)?impact"
GENE = (rf"symbol|gene_name|gene{_ANNOVAR_GENES}", r"gene|gene_id", rf"{_PREFIX}geneinfo")


def matching(fields: Iterable[str], *patterns: str) -> list[str]:
    """In the order of the patterns. Of a field `KEY/Part`, the part's name counts."""
    names = {field: field.rpartition("/")[2] for field in fields}
    found = (
        field
        for pattern in patterns
        for field, name in names.items()
        if re.fullmatch(pattern, name, re.IGNORECASE)
    )
    return list(dict.fromkeys(found))
