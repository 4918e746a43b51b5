"""Which of a cache's indexes is used when the user names none."""

import pytest

from vcf_esm import Reference
from vcf_esm.base.folders import CacheFolders
from vcf_esm.errors import UsageError, WrongAssemblyError
from vcf_esm.reference.choice import make_default
from vcf_esm.vcf.header import Header

GENE = "gccacc ATG GCT AAA CAA CTG | TGG GAA GAT TTT | GGC CAT ATC CGT TAA ggctagcc"


@pytest.fixture
def strand():
    return "+"


@pytest.fixture
def indexed(gene, monkeypatch):
    """Indexes one more small genome, which passes for an assembly."""
    codons = iter(["TAT", "TGT", "TCT"])

    def index(assembly):
        monkeypatch.setattr("vcf_esm.reference.build.assembly_of", lambda lengths: assembly)
        return gene(GENE.replace("TTT", next(codons))).reference.open(CacheFolders())

    return index


def chosen(*lines, assembly=None):
    reference = Reference(assembly=assembly).for_vcf(Header(list(lines), "#CHROM"))
    return reference.open(CacheFolders()).path


def test_the_header_or_the_option_chooses_between_two_assemblies(indexed):
    new, old = indexed("GRCh38").path, indexed("GRCh37").path
    assert chosen("##contig=<ID=chr1,length=248956422>", "##reference=hg19.fa") == new
    assert chosen("##contig=<ID=1,length=249250621>") == old
    assert chosen("##reference=file:///data/GRCh38/human_g1k_v37.fasta") == old
    assert chosen("##vcf_esm_reference=Ensembl 116 on genome.fa (GRCh38)") == new
    assert chosen(assembly="hg19") == chosen(assembly="37") == old
    with pytest.raises(UsageError, match=r"several references(.|\n)*--assembly GRCh37"):
        chosen("##source=caller")


def test_the_index_of_setup_goes_before_others_of_its_assembly(indexed):
    own, of_setup = indexed("GRCh38"), indexed("GRCh38")
    with pytest.raises(UsageError, match=f"--index {own.path}"):
        chosen(assembly="GRCh38")
    make_default(of_setup, "GRCh38", CacheFolders())
    assert chosen() == of_setup.path
    indexed("GRCh37")
    with pytest.raises(UsageError, match="several references"):
        chosen()


def test_an_assembly_that_the_reference_is_not_on_is_refused(indexed):
    index = indexed("GRCh38")
    with pytest.raises(UsageError, match="setup --assembly GRCh37"):
        chosen(assembly="GRCh37")
    with pytest.raises(WrongAssemblyError, match="is on GRCh38"):
        Reference(index=index.path, assembly="GRCh37").open(CacheFolders())
    with pytest.raises(UsageError, match="use GRCh38 or GRCh37"):
        Reference(assembly="mm10")
