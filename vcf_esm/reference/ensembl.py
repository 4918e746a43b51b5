"""Downloading a human Ensembl release. pyensembl knows where each release keeps its files."""

from pathlib import Path

from pyensembl.ensembl_url_templates import ENSEMBL_FTP_SERVER, make_genome_fasta_url, make_gtf_url

from vcf_esm.base.downloads import fetched, inspect_file
from vcf_esm.base.progress import log
from vcf_esm.errors import DownloadError, MalformedInputError, UsageError
from vcf_esm.reference.build import build_index


def release_urls(release: int, server: str | None) -> list[str]:
    """The addresses of a release's GTF and primary assembly."""
    server = (server or ENSEMBL_FTP_SERVER).rstrip("/")
    try:
        return [
            make_gtf_url(release, "human", server),
            make_genome_fasta_url(release, "human", "primary_assembly", server=server),
        ]
    except ValueError as error:
        raise UsageError(f"--ensembl {release}: {error}") from error


def index_release(release: int, gtf: Path, fasta: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    build_index(gtf, fasta, target, f"Ensembl {release}")


def download_and_index(release: int, server: str | None, target: Path, downloads: Path) -> None:
    urls = release_urls(release, server)
    server = server or ENSEMBL_FTP_SERVER
    log.info(f"Getting Ensembl release {release} from {server}.")
    try:
        with fetched([inspect_file(url) for url in urls], downloads) as (gtf, fasta):
            index_release(release, gtf, fasta, target)
    except DownloadError as error:
        raise DownloadError(
            f"cannot download Ensembl release {release} from {server}: {error}. "
            "Try again, name a mirror with --ensembl-server, or give --gtf and --fasta."
        ) from error
    except MalformedInputError as error:
        raise DownloadError(f"{error}. The downloads are deleted; run again to fetch them anew.") from error
