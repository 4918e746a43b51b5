import pytest
from builders import SHIPPED_CACHE

from vcf_esm.commands.imports import import_clinvar, import_frequencies


@pytest.fixture(scope="session")
def example_knowledge(tmp_path_factory):
    """A cache with invented frequencies and ClinVar classes at residue 50 of TTR."""
    folder = tmp_path_factory.mktemp("knowledge")

    def vcf(name, keys, records):
        header = [f'##INFO=<ID={key},Number={number},Type=String,Description="">' for key, number in keys]
        lines = [line.replace(" ", "\t") for line in ["#CHROM POS ID REF ALT QUAL FILTER INFO", *records]]
        (folder / name).write_text("\n".join(["##fileformat=VCFv4.2", *header, *lines, ""]))
        return folder / name

    pathogenic = "CLNSIG=Pathogenic;CLNREVSTAT=reviewed_by_expert_panel"
    alleles = ["31592973 13 CG C", "31592974 11 G A", "31592974 12 G C"]
    records = [f"18 {allele} . . {pathogenic}" for allele in alleles]
    caches = [folder, SHIPPED_CACHE]
    import_clinvar(
        vcf("clinvar.vcf", [("CLNSIG", "."), ("CLNREVSTAT", ".")], records), caches, assembly="GRCh38"
    )
    survey = vcf("survey.vcf", [("AF", "A")], ["18 31592974 . G A . . AF=0.0001"])
    import_frequencies([survey], caches, name="survey", assembly="GRCh38")
    return folder
