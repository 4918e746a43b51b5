"""Results in Python, and their round trip through INFO."""

import subprocess
import sys

import pytest
from builders import EXAMPLE_VCF, SHIPPED_CACHE, read_fields

import vcf_esm
from vcf_esm.results.decoder import Decoder
from vcf_esm.results.encoder import Encoder
from vcf_esm.results.provenance import Run
from vcf_esm.vcf.reader import open_vcf
from vcf_esm.vcf.record import Record


@pytest.fixture
def scorer():
    return vcf_esm.Scorer(cache=SHIPPED_CACHE, cached_only=True)


@pytest.fixture
def annotated(scorer, tmp_path):
    vcf_esm.annotate(EXAMPLE_VCF, tmp_path / "out.vcf", scorer=scorer)
    return tmp_path / "out.vcf"


def test_annotations_are_typed_and_frozen(scorer):
    (result,) = (r for r in vcf_esm.annotations(EXAMPLE_VCF, scorer=scorer) if r.position == 31592974)
    assert (result.gene, result.status, result.scores["LLR"]) == ("TTR", "scored", -7.464)
    assert (result.change.protein, result.change.is_mane_select) == ("p.Val50Met", True)
    with pytest.raises(AttributeError):
        result.gene = "other"


def test_the_frame_has_a_row_for_each_entry_with_its_values(scorer, annotated):
    frame = vcf_esm.to_frame(vcf_esm.annotations(EXAMPLE_VCF, scorer=scorer))
    entries = [entry for fields in read_fields(annotated) for entry in fields.get("ESM", [])]
    assert list(frame.Feature) == [entry["Feature"] for entry in entries]
    for name in ("LLR", "PLLR", "StopLLR", "PATH", "POINTS", "DDG", "NMD_distance"):
        assert list(frame[name].dropna()) == [float(entry[name]) for entry in entries if entry[name]]
    assert (frame.ESM_INDEL.dropna() <= 0).all() and frame.MANE_SELECT.dtype == bool
    assert list(vcf_esm.to_frame([]).columns) == list(frame.columns)


def test_decoding_gives_back_the_results_and_the_text(scorer, annotated):
    decoded = []
    with open_vcf(annotated) as reader:
        decoder, encoder = Decoder(Run.of(reader.header, "")), Encoder(scorer.scores)
        for record in (Record(block.line(row)) for block in reader.blocks() for row in range(len(block))):
            if results := list(filter(None, decoder.decode(record).results)):
                assert record.info.endswith(encoder.fields(results, len(record.alts)))
                decoded += results

    def judged(results):
        genes = (gene for result in results for gene in result.genes)
        return [(g.transcript, g.status, g.spread.min, [i.kind for i in g.isoforms]) for g in genes]

    assert judged(decoded) == judged(vcf_esm.annotations(EXAMPLE_VCF, scorer=scorer))


def test_a_plain_import_reaches_evaluate_and_loads_nothing_heavy():
    code = "import sys, vcf_esm; assert not {'pandas', 'torch'} & set(sys.modules); vcf_esm.evaluate.evaluate"
    subprocess.run([sys.executable, "-c", code], check=True)
