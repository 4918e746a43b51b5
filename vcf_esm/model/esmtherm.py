"""ESMtherm (Chu et al. 2024): an ESM-2 that reads a whole sequence's stability from its start token.

Checkpoints have the layout of transformers' `EsmForSequenceClassification` with one output. Unlike
`network`, this forward pass has gradients, so training and scoring share it.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from vcf_esm.base.files import staged
from vcf_esm.base.folders import CacheFolders
from vcf_esm.base.progress import progress_bar
from vcf_esm.errors import ModelError
from vcf_esm.method.tiling import WINDOW
from vcf_esm.model.checkpoint import Checkpoint
from vcf_esm.model.device import choose_device
from vcf_esm.model.identity import identify
from vcf_esm.model.loading import load_checkpoint
from vcf_esm.model.network import ALPHABET, TOKEN_DROPOUT_SCALE, tokens_of

_BATCH_TOKENS = 2048
_USED = ("embed_tokens.", "layers.", "emb_layer_norm_after.", "classifier.")
_FAIR_ESM_TO_HUB = (
    (r"^embed_tokens", "esm.embeddings.word_embeddings"),
    (r"^emb_layer_norm_after", "esm.encoder.emb_layer_norm_after"),
    (r"^layers\.", "esm.encoder.layer."),
    (r"self_attn\.q_proj", "attention.self.query"),
    (r"self_attn\.k_proj", "attention.self.key"),
    (r"self_attn\.v_proj", "attention.self.value"),
    (r"self_attn\.rot_emb", "attention.self.rotary_embeddings"),
    (r"self_attn\.out_proj", "attention.output.dense"),
    (r"self_attn_layer_norm", "attention.LayerNorm"),
    (r"fc1", "intermediate.dense"),
    (r"fc2", "output.dense"),
    (r"final_layer_norm", "LayerNorm"),
)


class EsmTherm:
    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        output = checkpoint.weights.get("classifier.out_proj.weight")
        if not checkpoint.rotary or output is None or len(output) != 1:
            raise ModelError(
                "an ESMtherm checkpoint must be an ESM-2 saved as EsmForSequenceClassification "
                "with one output"
            )
        self._checkpoint = checkpoint
        self.device = device
        self.weights = {
            name: weight.to(device, torch.float32, copy=True)
            for name, weight in checkpoint.weights.items()
            if name.startswith(_USED)
        }
        angles = torch.outer(
            torch.arange(WINDOW + 2, device=device).float(), checkpoint.frequencies.to(device)
        )
        self._cosines, self._sines = angles.cos().repeat(1, 2), angles.sin().repeat(1, 2)

    def __call__(self, sequences: Sequence[str]) -> Tensor:
        """One stability for each sequence."""
        tokens = torch.nn.utils.rnn.pad_sequence(
            [torch.from_numpy(tokens_of(f"<{sequence}>")) for sequence in sequences],
            batch_first=True,
            padding_value=ALPHABET.padding_idx,
        ).to(self.device)
        visible = (tokens != ALPHABET.padding_idx)[:, None, None]
        states = functional.embedding(tokens, self.weights["embed_tokens.weight"])
        states = states * (TOKEN_DROPOUT_SCALE if self._checkpoint.token_dropout else 1)
        for number in range(self._checkpoint.layers):
            layer = f"layers.{number}"
            states = states + self._attend(
                layer, self._norm(f"{layer}.self_attn_layer_norm", states), visible
            )
            if number == self._checkpoint.layers - 1:
                states = states[:, 0]
            expanded = self._linear(f"{layer}.fc1", self._norm(f"{layer}.final_layer_norm", states))
            states = states + self._linear(f"{layer}.fc2", functional.gelu(expanded))
        # Two such numbers are subtracted, which bf16 is too coarse for.
        with torch.autocast(self.device.type, enabled=False):
            start = self._linear("classifier.dense", self._norm("emb_layer_norm_after", states))
            return self._linear("classifier.out_proj", start.tanh())[:, 0]

    @torch.no_grad()
    def changes(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Mutant minus wild type, for pairs of wild type and mutant of at most 1,022 residues."""
        waiting = sorted(
            {sequence for pair in pairs for sequence in pair}, key=lambda text: (len(text), text)
        )
        stability: dict[str, float] = {}
        with progress_bar("Scoring", len(waiting), "sequences") as bar:
            while waiting:
                count = max(1, _BATCH_TOKENS // len(waiting[-1]))
                batch = waiting[-count:]
                del waiting[-count:]
                values = self(batch)
                if not values.isfinite().all():
                    raise ModelError("the ESMtherm checkpoint gave scores that are not numbers")
                stability.update(zip(batch, values.tolist(), strict=True))
                bar.update(len(batch))
        return [stability[mutant] - stability[wild_type] for wild_type, mutant in pairs]

    def save(self, folder: Path) -> None:
        weights = {}
        for name, weight in self.weights.items():
            for pattern, replacement in _FAIR_ESM_TO_HUB:
                name = re.sub(pattern, replacement, name)
            weights[name] = weight.detach().cpu().contiguous()
        vocabulary, width = self.weights["embed_tokens.weight"].shape
        config = {
            "architectures": ["EsmForSequenceClassification"],
            "model_type": "esm",
            "problem_type": "regression",
            "id2label": {"0": "stability"},
            "vocab_size": vocabulary,
            "hidden_size": width,
            "intermediate_size": len(self.weights["layers.0.fc1.weight"]),
            "num_hidden_layers": self._checkpoint.layers,
            "num_attention_heads": self._checkpoint.attention_heads,
            "position_embedding_type": "rotary",
            "max_position_embeddings": WINDOW + 4,
            "token_dropout": self._checkpoint.token_dropout,
            "emb_layer_norm_before": False,
            "layer_norm_eps": 1e-5,
            "hidden_dropout_prob": 0.0,
            "attention_probs_dropout_prob": 0.0,
            "mask_token_id": ALPHABET.mask_idx,
            "pad_token_id": ALPHABET.padding_idx,
        }
        folder.mkdir(parents=True, exist_ok=True)
        with staged(folder / "model.safetensors") as temporary:
            save_file(weights, temporary, {"format": "pt"})
        with staged(folder / "config.json") as temporary:
            temporary.write_text(json.dumps(config, indent=2) + "\n")

    def _attend(self, layer: str, states: Tensor, visible: Tensor) -> Tensor:
        query, key, value = (
            self._linear(f"{layer}.self_attn.{name}_proj", states)
            .view(*states.shape[:2], self._checkpoint.attention_heads, -1)
            .transpose(1, 2)
            for name in "qkv"
        )
        # Written out, because the fused kernel's gradient is several times slower on a CPU.
        affinities = self._rotate(query) / query.shape[-1] ** 0.5 @ self._rotate(key).mT
        attended = affinities.masked_fill(~visible, -torch.inf).softmax(-1) @ value
        return self._linear(f"{layer}.self_attn.out_proj", attended.transpose(1, 2).flatten(2))

    def _rotate(self, states: Tensor) -> Tensor:
        first, second = states.chunk(2, -1)
        length = states.shape[2]
        return states * self._cosines[:length] + torch.cat([-second, first], -1) * self._sines[:length]

    def _linear(self, name: str, states: Tensor) -> Tensor:
        return functional.linear(states, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, name: str, states: Tensor) -> Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return functional.layer_norm(states, weight.shape, weight, bias)


def load_esmtherm(checkpoint: str, device: str = "auto") -> EsmTherm:
    """From a folder or a hub ID."""
    return EsmTherm(load_checkpoint(identify(checkpoint, CacheFolders())), choose_device(device))
