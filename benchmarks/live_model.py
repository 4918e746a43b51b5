"""Time the forward pass in each precision beside fair-esm and esm.cpp, and measure the errors.

python -m benchmarks.live_model PROTEOME.fa.gz [--proteins N] [--programs int8 esm.cpp] [--device cuda]

All score the windows of the same seeded proteins, each as a whole process. fair-esm, in float32, is the
reference. A program may be named again, to take turns with another. esm.cpp asks for an older numpy than it
needs: `pip install --no-deps esm-cpp`. On a GPU, give `--programs fp16 --proteins 20000 --peer-proteins 200`:
then the peers and the errors use only the first.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from benchmarks.peers import PEERS, quantize_for_esm_cpp
from tests import slow_esm
from vcf_esm import Scorer
from vcf_esm.method.matrix import SCALE
from vcf_esm.method.mutation import mutation_of
from vcf_esm.method.tiling import windows
from vcf_esm.model.device import choose_device, choose_precision
from vcf_esm.model.hub import download
from vcf_esm.model.kernels.cpu import pack, product
from vcf_esm.model.network import SAMPLE_PROTEINS
from vcf_esm.pipeline.variant_table import read_proteins
from vcf_esm.scoring.matrices import PRECISIONS


def time_process(program: str, sequences: list[str], *command: object) -> None:
    started, used = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run([sys.executable, "-m", *map(str, command)], check=True)
    seconds, used = time.perf_counter() - started, sum(os.times()[2:4]) - used
    residues = sum(map(len, sequences))
    print(
        f"{program}: {residues:,} residues in {seconds:.1f} s; {residues / seconds:,.1f} a second, "
        f"{residues / used:,.1f} a second of CPU time",
        flush=True,
    )


def run_peer(peer: str, sequences: list[str], model: str, device: torch.device, folder: Path) -> np.ndarray:
    listed, output, weights = folder / "sequences.txt", folder / "llr.npy", model
    listed.write_text("\n".join(sequences))
    if peer == "esm.cpp":
        weights = folder / "int8.gguf"
        quantize_for_esm_cpp(
            download(Scorer(model).model.identity) / "model.safetensors", SAMPLE_PROTEINS, weights
        )
    time_process(peer, sequences, "benchmarks.peers", peer, listed, output, weights, device)
    return np.load(output)


def run_ours(precision: str, sequences: list[str], model: str, device: torch.device, folder: Path) -> Scorer:
    fasta, cache = folder / "sequences.fa", Path(tempfile.mkdtemp(dir=folder))
    fasta.write_text("".join(f">{number}\n{sequence}\n" for number, sequence in enumerate(sequences)))
    options = ["--cache", cache, "--model", model, "--device", device, "--precision", precision]
    time_process(precision, sequences, "vcf_esm", "-q", "precompute", "--proteins", fasta, *options)
    return Scorer(model, cache, device=str(device), precision=precision)


def windows_of(proteins: list[str]) -> list[str]:
    return list(dict.fromkeys(window for protein in proteins for window in windows(protein)))


def product_limit(network: torch.nn.Module, device: torch.device) -> float:
    """Residues a second if the layers' matrix products, in 16 bits at their best, were all the work."""
    width = network.embed_dim
    rows, dtype = (65536, torch.float16) if device.type == "cuda" else (2048, torch.bfloat16)
    states, weight = (torch.randn(size, width).to(device, dtype) for size in (rows, 4 * width))
    if device.type == "cpu":
        packed = pack(weight)
    best = float("inf")
    for _ in range(40):
        started = time.perf_counter()
        if device.type == "cpu":
            product(states, packed)
        else:
            torch.nn.functional.linear(states, weight)
            torch.cuda.synchronize(device)
        best = min(best, time.perf_counter() - started)
    # A layer holds three times the weights of this product.
    return len(states) / best / (3 * network.num_layers)


def pllr_errors(scorer: Scorer, network: torch.nn.Module, proteins: list[str]) -> list[float]:
    rng, pairs = random.Random(0), []
    for protein in proteins[:10]:
        at = rng.randrange(1, len(protein) - 3)
        pairs.append((protein, protein[:at] + rng.choice(["", "", "GS"]) + protein[at + rng.randint(1, 3) :]))
    found = scorer.score([mutation_of(*pair) for pair in pairs], ["PLLR"])
    return [
        abs(scores["PLLR"] - slow_esm.pllr(network, *pair))
        for scores, pair in zip(found, pairs, strict=True)
        if "PLLR" in scores
    ]


def describe_errors(errors: np.ndarray) -> None:
    if broken := np.mean(~np.isfinite(errors)):
        print(f"  {broken:.0%} of its scores are not numbers")
        return
    mean, high = errors.mean(), np.percentile(errors, 99)
    print(f"  LLR error: mean {mean:.3f}, 99th percentile {high:.3f}, largest {errors.max():.2f}")


def describe_16_bits(scorer: Scorer, proteins: list[str], device: torch.device) -> None:
    network = slow_esm.fair_esm(scorer.model.name).to(device)
    print(f"  limit of the matrix products: {product_limit(network, device):,.0f} residues a second")
    found = pllr_errors(scorer, network, proteins)
    print(f"  PLLR error over {len(found)} indels: mean {np.mean(found):.3f}, largest {max(found):.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("proteome", type=Path)
    parser.add_argument("--proteins", type=int, default=40)
    parser.add_argument("--peer-proteins", type=int)
    parser.add_argument("--programs", nargs="+", choices=[*PRECISIONS, "esm.cpp"])
    parser.add_argument("--model", default="esm2-650m")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    model, device = arguments.model, choose_device(arguments.device)
    proteome = sorted(set(read_proteins(arguments.proteome).values()))
    proteins = random.Random(0).sample(proteome, min(arguments.proteins, len(proteome)))
    compared = windows_of(proteins[: arguments.peer_proteins])
    print(f"protein lengths: {min(map(len, proteins))} to {max(map(len, proteins))}")
    with tempfile.TemporaryDirectory() as name:
        expected = run_peer("fair-esm", compared, model, device, Path(name))
        programs = arguments.programs or [*[choose_precision(device), "int8"] * 3, "esm.cpp"]
        for turn, program in enumerate(programs):
            if program in PEERS:
                found = run_peer(program, compared, model, device, Path(name))
            else:
                scorer = run_ours(program, windows_of(proteins), model, device, Path(name))
                found = np.concatenate([scorer.matrix(sequence) for sequence in compared]) / SCALE
            describe_errors(np.abs(found - expected)[expected != 0])
            if program in ("fp16", "bf16") and program not in programs[turn + 1 :]:
                describe_16_bits(scorer, proteins[: arguments.peer_proteins], device)


if __name__ == "__main__":
    main()
