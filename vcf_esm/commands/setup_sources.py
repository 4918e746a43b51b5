"""The public data that `setup` brings: where each is, its size and terms, and how it is imported."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from vcf_esm.alignments.store import FILE_NAME as ALIGNMENTS_STORE
from vcf_esm.base.files import copy_whole
from vcf_esm.base.folders import CacheFolders
from vcf_esm.commands.alignments import import_alignments
from vcf_esm.commands.imports import import_clinvar, import_frequencies
from vcf_esm.errors import MalformedInputError, UsageError, WrongAssemblyError
from vcf_esm.knowledge.clinvar_store import ALL_CLINVAR_STORES
from vcf_esm.knowledge.frequency_store import ALL_FREQUENCY_STORES
from vcf_esm.knowledge.hpo_files import RELEASE_FILES
from vcf_esm.knowledge.hpo_store import IMPORTED, import_hpo
from vcf_esm.model.named import NAMED
from vcf_esm.reference.choice import default_indexes, make_default
from vcf_esm.reference.source import Reference

_MB = 10**6
_LAST_GRCH37_RELEASE = 75
_ENSEMBL_RELEASES = {"GRCh38": 116, "GRCh37": _LAST_GRCH37_RELEASE}
_GATK_BUNDLE = "https://ngi-igenomes.s3.amazonaws.com/igenomes/Homo_sapiens/GATK/{}/Annotation/GATKBundle"
_GNOMAD_FILES = {"GRCh38": "af-only-gnomad.hg38.vcf.gz", "GRCh37": "af-only-gnomad.raw.sites.vcf.gz"}
_UCSC = "https://hgdownload.soe.ucsc.edu/goldenPath"
_ALIGNMENTS_URLS = {
    "GRCh38": f"{_UCSC}/hg38/multiz100way/alignments/knownCanonical.multiz100way.exonAA.fa.gz",
    "GRCh37": f"{_UCSC}/hg19/multiz100way/alignments/knownCanonical.exonAA.fa.gz",
}
_HPO_RELEASE = "https://github.com/obophenotype/human-phenotype-ontology/releases/latest/download"
_WEIGHT_FILES = ("config.json", "model.safetensors")
_WEIGHT_SIZES = {"esm2-650m": 2610 * _MB, "esm2-150m": 600 * _MB, "esm2-35m": 140 * _MB, "esm2-8m": 31 * _MB}


@dataclass(frozen=True)
class DataSource:
    title: str
    terms: str
    size: int
    """Roughly, in bytes."""
    locations: tuple[str, ...]
    """Empty if there is nothing to fetch."""
    manual_route: str
    install: Callable[[list[Path]], str]
    """Imports the fetched files, and says what was stored."""
    store: str = ""
    """Its file in the cache, for data that changes. A fixed release has none, and is fetched only once."""
    keeps_own_import: bool = False
    """Whether a store that `setup` did not make stays, since the user's may be the better one."""
    depends_on_reference: bool = False


@dataclass(frozen=True)
class Target:
    """What is being set up."""

    assembly: str
    folders: CacheFolders
    reference: Reference
    model: str


def _reference(target: Target) -> DataSource:
    assembly, folders, reference = target.assembly, target.folders, target.reference
    default = default_indexes(folders).get(assembly)
    if not reference.is_given and default:
        reference = replace(reference, index=default)
    elif not reference.is_given:
        reference = replace(reference, ensembl=_ENSEMBL_RELEASES[assembly])
    reference.check()
    release = reference.ensembl
    if release is not None and (release <= _LAST_GRCH37_RELEASE) != (assembly == "GRCh37"):
        raise WrongAssemblyError(f"Ensembl {release} is not on {assembly}. Its last on GRCh37 is 75")
    urls: list[str] = []
    if release is not None and not folders.find(reference.place_in_cache(folders)):
        from vcf_esm.reference.ensembl import release_urls

        urls = release_urls(release, reference.ensembl_server)

    def install(paths: list[Path]) -> str:
        stored = folders.writable / reference.place_in_cache(folders) if paths else None
        if release is not None and stored:
            from vcf_esm.reference.ensembl import index_release

            index_release(release, paths[0], paths[1], stored)
        try:
            index = reference.open(folders)
        except WrongAssemblyError:
            # A mirror's files of another assembly must not stay under this release's name.
            if stored:
                stored.unlink()
            raise
        make_default(index, assembly, folders)
        return f"Commands use {index.about.annotation} for {assembly}."

    return DataSource(
        title="your transcripts and genome"
        if release is None
        else f"Ensembl {release}'s transcripts and genome",
        terms="no restrictions",
        size=950 * _MB,
        locations=tuple(urls),
        manual_route="run setup with --gtf FILE --fasta FILE",
        install=install,
    )


def _clinvar(target: Target) -> DataSource:
    return DataSource(
        title="ClinVar's latest release",
        terms="public domain; NCBI asks for attribution",
        size=190 * _MB,
        locations=(f"https://ftp.ncbi.nlm.nih.gov/pub/clinvar/vcf_{target.assembly}/clinvar.vcf.gz",),
        manual_route=f"run `vcf-esm cache import-clinvar FILE --assembly {target.assembly}`",
        install=lambda paths: import_clinvar(paths[0], target.folders.paths, assembly=target.assembly),
        store=ALL_CLINVAR_STORES.replace("*", target.assembly),
    )


def _frequencies(target: Target) -> DataSource:
    assembly = target.assembly
    return DataSource(
        title="gnomAD's allele frequencies, from GATK's resource bundle",
        terms="CC0; gnomAD asks for attribution, and that nobody be re-identified",
        size=3200 * _MB,
        locations=(f"{_GATK_BUNDLE.format(assembly)}/{_GNOMAD_FILES[assembly]}",),
        manual_route=f"run `vcf-esm cache import-frequencies FILE --name gnomAD --assembly {assembly}`",
        install=lambda paths: import_frequencies(
            paths, target.folders.paths, name="gnomAD", assembly=assembly
        ),
        store=ALL_FREQUENCY_STORES.replace("*", f"gnomAD-{assembly}"),
        keeps_own_import=True,
        depends_on_reference=True,
    )


def _hpo(target: Target) -> DataSource:
    return DataSource(
        title="the Human Phenotype Ontology's latest release",
        terms="free to use unaltered, if it is cited and its version is shown",
        size=65 * _MB,
        locations=tuple(f"{_HPO_RELEASE}/{name}" for name in RELEASE_FILES),
        manual_route="run `vcf-esm cache import-hpo FOLDER`",
        install=lambda paths: f"Imported HPO {import_hpo(paths[0].parent, target.folders)}.",
        store=IMPORTED,
    )


def _alignments(target: Target) -> DataSource:
    return DataSource(
        title="UCSC's alignments of human proteins to other mammals'",
        terms="free for any use",
        size=460 * _MB,
        locations=(_ALIGNMENTS_URLS[target.assembly],),
        manual_route="run `vcf-esm cache import-alignments FILE`",
        install=lambda paths: str(import_alignments(paths[0], target.folders.paths)),
        store=ALIGNMENTS_STORE,
        keeps_own_import=True,
    )


def _weights(target: Target) -> DataSource:
    """They go into Hugging Face's cache. Its own client would start again after an interrupted run."""
    from huggingface_hub import constants, hf_hub_url

    name = target.model.lower()
    if name not in _WEIGHT_SIZES:
        raise UsageError(
            f"setup fetches {', '.join(_WEIGHT_SIZES)}. "
            "Any other model is fetched on first use: add --skip weights"
        )
    repository, _, commit = NAMED[name].identity.partition("@")
    snapshot = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots", commit)
    urls = [hf_hub_url(repository, file, revision=commit) for file in _WEIGHT_FILES]
    if all((snapshot / file).is_file() for file in _WEIGHT_FILES):
        urls = []

    def install(paths: list[Path]) -> str:
        if paths:
            digest = hashlib.sha256("".join(map(target.folders.digest, paths)).encode()).hexdigest()
            if digest != NAMED[name].files:
                raise MalformedInputError(f"{paths[-1]} and its config.json are not those of {name}")
            snapshot.mkdir(parents=True, exist_ok=True)
        for path in paths:
            copy_whole(path, snapshot / path.name)
        return f"{name} is in {snapshot}."

    return DataSource(
        title=f"the language model {name}, by Meta AI",
        terms="MIT licence",
        size=_WEIGHT_SIZES[name],
        locations=tuple(urls),
        manual_route="give their folder to any command as --model",
        install=install,
    )


SOURCES = {
    "reference": _reference,
    "clinvar": _clinvar,
    "frequencies": _frequencies,
    "hpo": _hpo,
    "alignments": _alignments,
    "weights": _weights,
}
"""In the order of import. Which frequencies are worth keeping depends on the reference and on ClinVar."""
