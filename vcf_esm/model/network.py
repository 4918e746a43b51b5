"""The forward pass of ESM-2 and ESM1b over packed sequences, with no padding between them.

The kernels choose the precision of the layers. The rotary angles and the output layer stay in float32: in
bf16 they move scores by whole units.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import torch
from esm.data import Alphabet
from torch import Tensor

from vcf_esm.method.matrix import AMINO_ACIDS
from vcf_esm.method.tiling import WINDOW
from vcf_esm.model.checkpoint import Checkpoint
from vcf_esm.model.kernels.plain import Affine, Batch, LayerWeights, PlainKernels, normalize

ALPHABET = Alphabet.from_architecture("ESM-1b")
_TOKEN_OF_BYTE = np.array([ALPHABET.tok_to_idx.get(chr(byte), ALPHABET.get_idx("X")) for byte in range(256)])
_TOKEN_OF_BYTE[[ord("<"), ord(">")]] = ALPHABET.cls_idx, ALPHABET.eos_idx
RESIDUE_TOKENS = np.array([ALPHABET.get_idx(residue) for residue in AMINO_ACIDS])
# Training dropped 12% of the embeddings, so they are scaled by this even when nothing is masked.
TOKEN_DROPOUT_SCALE = 0.88
_FIRST_LEARNED_POSITION = 2
# Folded, disordered and in a membrane: ubiquitin, and the starts of p53 and rhodopsin.
SAMPLE_PROTEINS = (
    "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG",
    "MEEPQSDPSVEPPLSQETFSDLWKLLPENNVLSPLPSQAMDDLMLSPDDIEQWFTEDPGPDEAPRMPEAAPPVAPAPAAPTPAAPAPAPSWPLSSSVPSQ"
    "KTYQGSYGFRLGFLHSGTAKSVTCTYSPALNKMFCQLAKTCPVQLWVDSTPPPGTRVRAMAIYKQSQHMTEVVRRCPHHERC",
    "MNGTEGPNFYVPFSNATGVVRSPFEYPQYYLAEPWQFSMLAAYMFLLIVLGFPINFLTLYVTVQHKKLRTPLNYILLNLAVADLFMVLGGFTSTLYTSLH"
    "GYFVFGPTGCNLEGFFATLGGEIALWSLVVLAIERYVVVCKPM",
)


def tokens_of(text: str) -> np.ndarray:
    """`<` and `>` stand for the start and end tokens."""
    return _TOKEN_OF_BYTE[np.frombuffer(text.encode("ascii"), np.uint8)]


def to_device(values: np.ndarray, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(values)
    # From pinned memory the copy does not wait for the batch before.
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


@dataclass(frozen=True)
class Pass:
    """Results for every token of a batch, start and end tokens included."""

    tokens: Tensor
    hidden: Tensor
    """The last layer's states, after the final layer norm."""
    log_probabilities: Tensor
    residues: list[slice]
    """The rows that hold each sequence's residues."""

    def llr(self) -> Tensor:
        """Return the LLR of each token's 20 substitutions: zeros where it is no standard residue."""
        columns = to_device(RESIDUE_TOKENS, self.tokens.device)
        own = self.log_probabilities.gather(1, self.tokens[:, None])
        is_standard = (self.tokens[:, None] == columns).any(1, keepdim=True)
        return (self.log_probabilities[:, columns] - own) * is_standard


class Network:
    @torch.inference_mode()
    def __init__(self, checkpoint: Checkpoint, kernels: PlainKernels) -> None:
        weights = checkpoint.weights
        self.device = device = kernels.device
        self._row_multiple, self._stream_dtype = kernels.row_multiple, kernels.stream_dtype
        embeddings = weights["embed_tokens.weight"].to(device, torch.float32)
        if len(embeddings) != len(ALPHABET):
            raise ValueError(f"a vocabulary of {len(embeddings)} tokens")
        self._embeddings = embeddings * (TOKEN_DROPOUT_SCALE if checkpoint.token_dropout else 1)
        if checkpoint.rotary:
            angles = torch.outer(torch.arange(WINDOW + 2).float(), checkpoint.frequencies)
            self._positions = torch.polar(torch.ones_like(angles), angles).to(device)
        else:
            self._positions = weights["embed_positions.weight"][_FIRST_LEARNED_POSITION:].to(
                device, torch.float32, copy=True
            )
        self._rotary = checkpoint.rotary
        self._norm_before = (
            _affine(checkpoint, "emb_layer_norm_before").to(device)
            if "emb_layer_norm_before.weight" in weights
            else None
        )
        self.layers = kernels.layers(
            (_layer_weights(checkpoint, number) for number in range(checkpoint.layers)),
            self.embed(SAMPLE_PROTEINS),
        )
        self._norm_after = _affine(checkpoint, "emb_layer_norm_after").to(device)
        self._dense = kernels.linear(_affine(checkpoint, "lm_head.dense"), torch.float32)
        self._dense_norm = _affine(checkpoint, "lm_head.layer_norm").to(device)
        self._output = kernels.linear(
            Affine(weights.get("lm_head.weight", embeddings), weights["lm_head.bias"].clone()), torch.float32
        )

    @torch.inference_mode()
    def __call__(self, sequences: Sequence[str]) -> Pass:
        """Run sequences of at most 1,022 residues. On CUDA this returns before the device has finished."""
        batch = self.embed(sequences)
        for layer in self.layers:
            layer(batch)
        hidden = normalize(batch.states.float(), self._norm_after)
        logits = self._output(normalize(self._dense(hidden, gelu=True), self._dense_norm))
        residues = [slice(start + 1, end - 1) for start, end in pairwise(batch.bounds[: len(sequences) + 1])]
        return Pass(batch.tokens, hidden, logits.log_softmax(-1), residues)

    def embed(self, sequences: Sequence[str]) -> Batch:
        lengths = [len(sequence) + 2 for sequence in sequences]
        text = "".join(f"<{sequence}>" for sequence in sequences)
        if filler := -len(text) % self._row_multiple:
            text += "X" * filler
            lengths.append(filler)
        bounds = list(accumulate(lengths, initial=0))
        tokens = to_device(tokens_of(text), self.device)
        places = np.concatenate([np.arange(length) for length in lengths])
        positions = self._positions[to_device(places, self.device)]
        states = self._embeddings[tokens]
        if not self._rotary:
            states += positions
        if self._norm_before:
            states = normalize(states, self._norm_before)
        rotations = positions if self._rotary else None
        device_bounds = to_device(np.array(bounds, np.int32), self.device)
        return Batch(tokens, states.to(self._stream_dtype), rotations, bounds, device_bounds)


def _affine(checkpoint: Checkpoint, name: str) -> Affine:
    """Kernels repack the matrices. A vector that was not copied would keep the whole file in memory."""
    parts = checkpoint.weights[f"{name}.weight"], checkpoint.weights[f"{name}.bias"]
    return Affine(*(part.clone() if part.dim() == 1 else part for part in parts))


def _layer_weights(checkpoint: Checkpoint, number: int) -> LayerWeights:
    def own(name: str) -> Affine:
        return _affine(checkpoint, f"layers.{number}.{name}")

    def paired(rows: Tensor) -> Tensor:
        # Rotation mixes the two halves of a head. With partners side by side it is one complex product.
        halves = torch.unflatten(rows, 0, (checkpoint.attention_heads, 2, -1))
        return halves.transpose(1, 2).flatten(0, 2)

    parts = zip(*(own(f"self_attn.{name}_proj") for name in "qkv"), strict=True)
    return LayerWeights(
        checkpoint.attention_heads,
        attention_norm=own("self_attn_layer_norm"),
        query_key_value=Affine(
            *(torch.cat([paired(query), paired(key), value]) for query, key, value in parts)
        ),
        attention_output=own("self_attn.out_proj"),
        feed_forward_norm=own("final_layer_norm"),
        expand=own("fc1"),
        contract=own("fc2"),
    )
