"""The look-up file of every SNV."""

from builders import SHIPPED_CACHE

from vcf_esm import Scorer, export
from vcf_esm.commands import export as command
from vcf_esm.pipeline import workers


def test_several_processes_write_what_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr(command, "_BASES_PER_PART", 10)
    monkeypatch.setattr(workers, "_PARTS_WORTH_SHARING", 2)
    options = {"genes": "TTR", "transcripts": ["ENST00000610404"], "isoforms": "reporting"}
    scorer = Scorer(cache=SHIPPED_CACHE, cached_only=True)
    counts = [export(tmp_path / f"{n}.vcf", scorer=scorer, threads=n, **options) for n in (1, 2)]
    assert counts[0] == counts[1] > 500
    assert (tmp_path / "1.vcf").read_bytes() == (tmp_path / "2.vcf").read_bytes()
