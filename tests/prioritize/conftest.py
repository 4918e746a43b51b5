import pytest
from builders import SHIPPED_CACHE
from reports import Report, info

PED = "F child father mother 1 2\nF father 0 0 1 1\nF mother 0 0 2 1\n"
HEADER = [info("gnomAD_AF"), info("CLNSIG", ".", "String"), info("END", "1", "Integer")]
CALLS = {"0": "0/0:40,0:99", "1": "0/1:20,20:99", "2": "1/1:0,40:99"}


@pytest.fixture
def write_vcf(tmp_path):
    """Writes records of chr18, each as `POS ID REF ALT INFO` and then each sample's copies or call."""

    def write(records, samples="child father mother", name="in.vcf", header=()):
        lines = ["##fileformat=VCFv4.2", *HEADER, *header]
        lines.append("\t".join(f"#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT {samples}".split()))
        for record in sorted(records, key=lambda record: int(record.split()[0])):
            position, id, ref, alt, fields, *calls = record.split()
            calls = [CALLS.get(call, call) for call in calls]
            lines.append(
                "\t".join(["chr18", position, id, ref, alt, ".", "PASS", fields, "GT:AD:GQ", *calls])
            )
        (tmp_path / name).write_text("\n".join([*lines, ""]))
        return tmp_path / name

    return write


@pytest.fixture
def caches(tmp_path):
    return [tmp_path / "cache", SHIPPED_CACHE]


@pytest.fixture
def trio_ped(tmp_path):
    (tmp_path / "trio.ped").write_text(PED)
    return tmp_path / "trio.ped"


@pytest.fixture
def trio(write_vcf, caches, trio_ped):
    """Reports on records of the child, the father and the mother, on the example's reference."""
    return lambda records, **options: Report(write_vcf(records), caches, ped=trio_ped, **options)
