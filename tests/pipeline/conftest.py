import pytest

from vcf_esm.pipeline import stretches
from vcf_esm.vcf import source


@pytest.fixture
def small_stretches(monkeypatch):
    """Once called, a VCF is read in chunks of so many bytes and cut into the shortest stretches."""

    def shrink(chunk_bytes=100):
        monkeypatch.setattr(source, "CHUNK_BYTES", chunk_bytes)
        for limit in ("_CANDIDATES_PER_STRETCH", "_BYTES_PER_STRETCH", "_BYTES_IN_MEMORY"):
            monkeypatch.setattr(stretches, limit, 1)

    return shrink
