"""`setup`, against a folder and a server on this machine. Every run here names a mirror."""

import gzip
import hashlib
import http.server
import logging
import shutil
import socket
import threading
from pathlib import Path

import pytest
from builders import EXAMPLE_FASTA, EXAMPLE_GTF, EXAMPLE_VCF, ROOT, SHIPPED_CACHE, run
from exon_files import random_protein, records, relatives
from hpo_files import write_release
from manual import run_examples

from vcf_esm import Reference
from vcf_esm.base import downloads
from vcf_esm.base.folders import CacheFolders
from vcf_esm.commands.imports import import_frequencies
from vcf_esm.commands.setup import setup
from vcf_esm.commands.setup_sources import SOURCES
from vcf_esm.errors import DownloadError, UsageError, WrongAssemblyError
from vcf_esm.knowledge.hpo import Hpo
from vcf_esm.knowledge.stores import Knowledge
from vcf_esm.model.hub import download
from vcf_esm.model.named import NAMED

FREQUENCIES = "af-only-gnomad.hg38.vcf.gz"
GTF = "Homo_sapiens.GRCh38.116.chr_patch_hapl_scaff.gtf.gz"
FASTA = "Homo_sapiens.GRCh38.dna.primary_assembly.fa.gz"


def write_sites(path, info):
    header = ["##fileformat=VCFv4.2", "##fileDate=2026-01-01", "##reference=GRCh38"]
    header += ['##INFO=<ID=AF,Number=A,Type=Float,Description="">']
    header += [f'##INFO=<ID={key},Number=.,Type=String,Description="">' for key in ("CLNSIG", "CLNREVSTAT")]
    lines = [*header, "#CHROM POS ID REF ALT QUAL FILTER INFO".replace(" ", "\t")]
    lines.append(f"18\t23536736\t1\tA\tG\t.\t.\t{info}\n")
    path.write_bytes(gzip.compress("\n".join(lines).encode()))


def known():
    frequencies, clinvar = Knowledge(CacheFolders(), assembly="GRCh38").look_up("chr18", 23536736, "A", "G")
    return [pytest.approx(each.value, rel=0.01) for each in frequencies], clinvar and clinvar.is_pathogenic


def all_but(*names):
    return SOURCES.keys() - set(names)


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves a folder with ETags and ranges. It can hang up halfway through one file."""

    def do_GET(self):
        path = self.server.folder / self.path.lstrip("/")
        if not path.is_file() or (self.command == "HEAD" and self.server.refuses_head):
            return self.send_error(405 if path.is_file() else 404)
        data = path.read_bytes()
        tag = f'"{hashlib.sha1(data).hexdigest()}"'
        start = int(self.headers["Range"][6:-1]) if self.headers["If-Range"] == tag else 0
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(data) - start))
        self.end_headers()
        if self.command == "GET":
            self.server.sent.append((path.name, start))
            self.wfile.write(data[start : len(data) // 2 if path.name == self.server.breaks else None])
        return None

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def folder(tmp_path):
    folder = write_release(tmp_path / "mirror")
    shutil.copy(EXAMPLE_GTF, folder / GTF)
    shutil.copy(EXAMPLE_FASTA, folder / FASTA)
    write_sites(folder / "clinvar.vcf.gz", "CLNSIG=Pathogenic;CLNREVSTAT=reviewed_by_expert_panel")
    write_sites(folder / FREQUENCIES, "AF=0.002")
    protein = random_protein(1)
    alignments = records("uc1", protein, relatives(protein)).encode()
    (folder / "knownCanonical.multiz100way.exonAA.fa.gz").write_bytes(gzip.compress(alignments))
    return folder


@pytest.fixture
def server(folder, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder, server.sent, server.breaks, server.refuses_head = folder, [], "", False
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_after_setup_no_option_is_needed_and_a_second_run_fetches_what_changed(server, folder):
    first = run("setup", "--assembly", "hg38", "--from", server.url, "--skip", "weights")
    assert first.returncode == 0, first.stderr
    assert first.stderr.index(b"Terms: CC0") < first.stderr.index(b"getting")
    assert b"Val50Met" in run("annotate", EXAMPLE_VCF, "--cached-only").stdout
    assert known() == ([0.002], True) and Hpo.open(CacheFolders()).version == "2020-02-02"
    assert len(server.sent) == 8 and not CacheFolders().find("downloads")

    server.sent.clear()
    write_sites(folder / "clinvar.vcf.gz", "CLNSIG=Benign")
    setup("GRCh38", mirror=server.url, skip=["weights"])
    assert server.sent == [("clinvar.vcf.gz", 0)] and known() == ([0.002], False)


def test_the_readmes_three_routes_work_as_typed_after_setup(server, tmp_path):
    setup("GRCh38", mirror=server.url, skip=["weights", "hpo"])
    # The example's ready scores stand in for the weights, and the installed HPO for the mirror's tiny one.
    shutil.copy(SHIPPED_CACHE / "scores.sqlite", CacheFolders().writable)
    run_examples(ROOT / "README.md", tmp_path)
    assert b"ESM_PATH=" in gzip.decompress((tmp_path / "annotated.vcf.gz").read_bytes())
    first_row = (tmp_path / "trio.tsv").read_text().splitlines()[1]
    assert "NPC1" in first_row and "compound_het" in first_row
    assert "PP3" in (tmp_path / "variants.tsv").read_text()


def test_a_dry_run_lists_everything_without_the_network(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("looked up a host"))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("connected"))
    plan = setup("GRCh37", dry_run=True)
    assert plan.count("Terms:") == 6 and "about 7.5 GB" in plan
    for part in ("release-75", "vcf_GRCh37", "raw.sites", "hg19/multiz100way", "model.safetensors"):
        assert part in plan
    assert not list(tmp_path.iterdir())


def test_a_failed_source_names_its_manual_route_and_stops_no_other(server, folder, caplog):
    (folder / GTF).unlink()
    (folder / "clinvar.vcf.gz").write_text("<html>Sign in to continue</html>")
    with pytest.raises(DownloadError, match=r"set up: reference, clinvar\. Ready: frequencies, hpo"):
        setup("GRCh38", mirror=server.url, skip=["alignments", "weights"])
    assert "HTTP 404" in caplog.text and "--gtf FILE" in caplog.text and "cache import-clinvar" in caplog.text
    assert known() == ([0.002], None) and not CacheFolders().find("downloads")


def test_the_weights_resume_in_a_later_run_and_are_found_by_the_loader(server, folder, monkeypatch, tmp_path):
    identity = NAMED["esm2-8m"].identity
    for name in ("config.json", "model.safetensors"):
        shutil.copy(download(identity) / name, folder)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(downloads, "_RETRIES", 0)
    job = {"mirror": server.url, "skip": all_but("weights"), "model": "esm2-8m"}
    with pytest.raises(DownloadError):
        setup("GRCh38", **job | {"model": "esm2-35m"})
    assert not (tmp_path / "hub").exists()

    server.breaks = "model.safetensors"
    with pytest.raises(DownloadError):
        setup("GRCh38", **job)
    server.breaks, server.sent = "", []
    setup("GRCh38", **job)
    ((name, start),) = server.sent
    assert name == "model.safetensors" and start > 10**7
    assert (download(identity) / name).read_bytes() == (folder / name).read_bytes()
    assert download(identity).is_relative_to(tmp_path) and not CacheFolders().find("downloads")
    assert "nothing to fetch" in setup("GRCh38", **job, dry_run=True)


@pytest.mark.parametrize("has_changed", [False, True])
def test_an_interrupted_import_uses_its_download_if_that_is_current(server, folder, monkeypatch, has_changed):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("vcf_esm.commands.setup_sources.import_frequencies", interrupt)
        setup("GRCh38", mirror=server.url, skip=all_but("frequencies"))
    if has_changed:
        write_sites(folder / FREQUENCIES, "AF=0.003")
    setup("GRCh38", mirror=server.url, skip=all_but("frequencies"))
    assert len(server.sent) == 1 + has_changed and known()[0] == [0.003 if has_changed else 0.002]


def test_a_server_that_refuses_head_requests(server):
    server.refuses_head = True
    setup("GRCh38", mirror=server.url, skip=all_but("hpo"))
    assert Hpo.open(CacheFolders()).is_imported


def test_a_folder_or_file_is_read_in_place_and_kept(folder, tmp_path, caplog):
    caplog.set_level(logging.INFO, "vcf_esm")
    (folder / "GRCh38").mkdir()
    shutil.move(folder / "clinvar.vcf.gz", folder / "GRCh38")
    own = shutil.move(folder / FREQUENCIES, tmp_path / "sites.vcf.gz")
    before = sorted(folder.rglob("*"))
    for _ in range(2):
        setup("GRCh38", mirror=folder, mirrors={"frequencies": own}, skip=all_but("clinvar", "frequencies"))
    assert known() == ([0.002], True) and caplog.text.count("Up to date") == 2
    assert sorted(folder.rglob("*")) == before and Path(own).exists()


def test_the_users_own_reference_and_frequencies_stay(folder, world, tmp_path):
    write_sites(tmp_path / "own.vcf.gz", "AF=0.04")
    import_frequencies([tmp_path / "own.vcf.gz"], name="gnomAD", assembly="GRCh38")
    setup("GRCh38", reference=world.reference, mirror=folder, skip=all_but("reference"))
    setup("GRCh38", mirror=folder, skip=all_but("reference", "frequencies"))
    assert known()[0] == [0.04]
    assert Reference().open(CacheFolders()).path == world.reference.open(CacheFolders()).path
    for path in CacheFolders().find("indexes/*"):
        path.unlink()
    setup("GRCh38", mirror=folder, skip=all_but("frequencies"), force=True)
    assert known()[0] == [0.002]


def test_a_mirror_of_the_other_assembly_is_refused(folder, caplog):
    with pytest.raises(DownloadError, match="Ready: nothing"):
        setup("GRCh37", mirror=folder, skip=all_but("clinvar"))
    assert "GRCh38" in caplog.text and not CacheFolders().find("knowledge/*")


def test_bad_options_are_refused_before_any_work(folder):
    for options, message in (
        ({"skip": ["gnomad"]}, "not a source"),
        ({"mirror": folder / "nowhere"}, "no URL, folder or file"),
        ({"mirrors": {"hpo": folder / "hp.obo"}}, "a folder with hp.obo"),
        ({"model": "esm1b"}, "--skip weights"),
        ({"reference": Reference(ensembl=75)}, "not on GRCh38"),
    ):
        with pytest.raises((UsageError, WrongAssemblyError), match=message):
            setup("GRCh38", **{"mirror": folder, "dry_run": True} | options)
