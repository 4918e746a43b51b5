"""Compare the shortlist's inheritance with genmod's on a trio, and give every difference its cause.

    python benchmarks/genmod_agreement.py trio.annotated.vcf CHILD FATHER MOTHER

The child is an affected boy. Both tools see the same alleles and genes, and no frequency limit. Needs genmod
and bcftools on the PATH. Exits with 1 if a difference has none of the known causes.
"""

import argparse
import logging
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from vcf_esm import Scorer, shortlist
from vcf_esm.family.quality import CallFlag
from vcf_esm.family.results import FamilyFlag, Inheritance
from vcf_esm.prioritize.hits import PAIRS_UP_TO
from vcf_esm.prioritize.results import RankedVariant

# genmod marks a model that needs a new mutation with _dn.
NAMES = {
    Inheritance.DE_NOVO: {"AD_dn"},
    Inheritance.RECESSIVE: {"AR_hom", "AR_hom_dn"},
    Inheritance.COMPOUND_HET: {"AR_comp", "AR_comp_dn"},
    Inheritance.DOMINANT: {"AD"},
}
WHY_OPEN = {
    FamilyFlag.MENDELIAN_ERROR: "a Mendelian error",
    FamilyFlag.READS_IN_BOTH_PARENTS: "both parents have a few reads of it",
    CallFlag.NO_CALL: "a parent has no call",
    CallFlag.LOW_DEPTH: "a parent has under 10 reads",
    CallFlag.ALT_READS: "a parent who is called without it has reads of it",
    CallFlag.LOW_QUALITY: "a parent's call has a quality under 20",
}
Allele = tuple[str, int, str, str]


def our_variants(vcf: Path, ped: Path, child: str) -> dict[Allele, list[RankedVariant]]:
    """List each allele's rows, one for each gene. genmod knows no joint change, so those are left out."""
    logging.disable(logging.WARNING)
    (found,) = shortlist(vcf, scorer=Scorer(cached_only=True), ped=ped, samples=[child], max_frequency=1)
    variants = defaultdict(list)
    for variant in found.variants:
        site = variant.candidate.site
        if not variant.candidate.is_joint:
            variants[site.contig, site.position, site.ref, site.alt].append(variant)
    return variants


def run(*command: object) -> list[str]:
    done = subprocess.run([*map(str, command)], check=True, capture_output=True, text=True)
    return done.stdout.splitlines()


def allele_of(cells: list[str]) -> Allele:
    return cells[0], int(cells[1]), cells[3], cells[4]


def genmods_models(
    vcf: Path, ped: Path, variants: dict[Allele, list[RankedVariant]]
) -> dict[Allele, set[str]]:
    lines = ["##fileformat=VCFv4.2", '##INFO=<ID=Annotation,Number=.,Type=String,Description="Genes">']
    for line in run("bcftools", "norm", "-m-", vcf):
        cells = line.split("\t")
        if line.startswith("#CHROM"):
            lines.append(line)
        elif not line.startswith("#") and allele_of(cells) in variants:
            own = variants[allele_of(cells)]
            genes = ",".join(variant.candidate.gene for variant in own)
            if own[0].candidate.site.external.is_commoner_than(PAIRS_UP_TO):
                # vcf-esm pairs no common allele. A gene of its own keeps genmod from doing so.
                genes = f"common{len(lines)}"
            lines.append("\t".join([*cells[:7], f"Annotation={genes}", *cells[8:]]))
    ped.with_suffix(".vcf").write_text("\n".join([*lines, ""]))
    models = {}
    for line in run("genmod", "models", ped.with_suffix(".vcf"), "--family_file", ped, "--processes", 1):
        if not line.startswith("#"):
            found = re.search(r"GeneticModels=F:([\w|]+)", line)
            models[allele_of(line.split("\t"))] = set(found[1].split("|")) if found else set()
    return models


def why_only_ours(variant: RankedVariant, child: str) -> str | None:
    if any(flag.kind is FamilyFlag.HOMOZYGOUS_IN_UNAFFECTED for flag in variant.flags):
        return "a parent is homozygous for one of the pair, which is a caution"
    for partner in variant.partners:
        if variant.calls[child].is_in_cis(partner.site.calls[child]) is False:
            return "the reads put the pair in trans"
    return None


def why_only_genmods(model: Inheritance, variants: list[RankedVariant]) -> str | None:
    # What may be de novo is not also called dominant.
    labels = {model, Inheritance.DE_NOVO} if model is Inheritance.DOMINANT else {model}
    for variant in variants:
        kinds = {flag.kind for flag in variant.flags}
        if model is Inheritance.COMPOUND_HET and FamilyFlag.PHASE_UNKNOWN in kinds:
            return "left open: the phase is not proved"
        for kind, why in WHY_OPEN.items():
            if kind in kinds and not labels.isdisjoint(variant.possible):
                return f"left open: {why}"
    return None


def compare(model: Inheritance, variants: list[RankedVariant], genmod: set[str], child: str) -> str | None:
    """Say which tools give an allele this model, and why only one does."""
    ours = [variant for variant in variants if model in variant.inheritance]
    is_genmods = not NAMES[model].isdisjoint(genmod)
    if ours and is_genmods:
        return "both"
    if ours:
        return f"only vcf-esm: {why_only_ours(ours[0], child) or 'UNEXPLAINED'}"
    if is_genmods:
        return f"only genmod: {why_only_genmods(model, variants) or 'UNEXPLAINED'}"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("vcf", type=Path)
    parser.add_argument("trio", nargs=3, metavar="SAMPLE")
    options = parser.parse_args()
    child, father, mother = options.trio
    with tempfile.TemporaryDirectory() as folder:
        ped = Path(folder, "trio.ped")
        ped.write_text(
            f"F\t{child}\t{father}\t{mother}\t1\t2\nF\t{father}\t0\t0\t1\t1\nF\t{mother}\t0\t0\t2\t1\n"
        )
        variants = our_variants(options.vcf, ped, child)
        genmod = genmods_models(options.vcf, ped, variants)
    counts: Counter[tuple[str, str]] = Counter()
    for allele, own in variants.items():
        for model in NAMES:
            verdict = compare(model, own, genmod[allele], child)
            if verdict is None:
                continue
            counts[model, verdict] += 1
            if "UNEXPLAINED" in verdict:
                calls = [f"{call.genotype}:{call.alt_reads}/{call.depth}" for call in own[0].calls.values()]
                print(model, verdict, allele, own[0].candidate.gene, calls, file=sys.stderr)
    print(f"{len(variants):,} alleles of the child.\nmodel\talleles\tverdict")
    for (label, verdict), count in sorted(counts.items()):
        print(label, count, verdict, sep="\t")
    sys.exit(any("UNEXPLAINED" in verdict for _, verdict in counts))


if __name__ == "__main__":
    main()
