# mypy: disable-error-code="no-untyped-def, untyped-decorator"
"""Layer norm, rotation and attention in Triton. Each computes in float32 and stores float16.

Arguments in capitals are fixed when a kernel is compiled. Triton's blocks have sizes that are powers of two,
so the columns past a row's true width are masked.
"""

import math

import torch
import triton
import triton.language as tl
from torch import Tensor

from vcf_esm.model.kernels.plain import Affine

_QUERIES_AT_ONCE, _KEYS_AT_ONCE = 64, 64
_ATTENTION_LAUNCH = {"num_warps": 4, "num_stages": 3}


def normalize(states: Tensor, offset: Tensor, norm: Affine) -> Tensor:
    """Return the layer norm of `states + offset`."""
    tokens, width = states.shape
    result = torch.empty_like(states)
    with torch.cuda.device_of(states):
        _normalize[(tokens,)](states, offset, *norm, result, width, triton.next_power_of_2(width))
    return result


def rotate(projected: Tensor, rotations: Tensor) -> None:
    """Turn the queries and keys in place, as `plain.rotate` does."""
    tokens, _, heads, size = projected.shape
    blocks = triton.next_power_of_2(2 * heads), triton.next_power_of_2(size)
    with torch.cuda.device_of(projected):
        _rotate[(tokens,)](projected, torch.view_as_real(rotations), heads, size, *blocks)


def attend(projected: Tensor, bounds: Tensor, longest: int) -> Tensor:
    """Return the attention within each sequence, from (token, query/key/value, head, feature)."""
    tokens, _, heads, size = projected.shape
    result = projected.new_empty(tokens, heads, size)
    # The kernel takes powers of 2, which a GPU computes directly, in place of powers of e.
    scale = math.log2(math.e) / math.sqrt(size)
    blocks = max(16, triton.next_power_of_2(size)), _QUERIES_AT_ONCE, _KEYS_AT_ONCE
    grid = triton.cdiv(longest, _QUERIES_AT_ONCE), heads, len(bounds) - 1
    with torch.cuda.device_of(projected):
        _attend[grid](projected, bounds, result, scale, heads, size, *blocks, **_ATTENTION_LAUNCH)
    return result


@triton.jit
def _normalize(states, offset, weight, bias, result, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    inside = columns < WIDTH
    cells = tl.program_id(0).to(tl.int64) * WIDTH + columns
    values = tl.load(states + cells, inside, 0).to(tl.float32) + tl.load(offset + columns, inside, 0)
    centred = tl.where(inside, values - tl.sum(values) / WIDTH, 0)
    scaled = centred * tl.rsqrt(tl.sum(centred * centred) / WIDTH + 1e-5)
    normalized = scaled * tl.load(weight + columns, inside) + tl.load(bias + columns, inside)
    tl.store(result + cells, normalized, inside)


@triton.jit
def _rotate(
    projected, rotations, HEADS: tl.constexpr, SIZE: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    """One token. Its queries and keys are a row for each head, of real and imaginary parts in turn."""
    token = tl.program_id(0).to(tl.int64)
    rows, columns = tl.arange(0, ROWS)[:, None], tl.arange(0, COLUMNS)[None, :]
    cells = projected + (token * 3 * HEADS + rows) * SIZE + columns
    inside = (rows < 2 * HEADS) & (columns < SIZE)
    real, imaginary = tl.split(tl.load(cells, inside).to(tl.float32).reshape(ROWS, COLUMNS // 2, 2))
    angles = tl.load(rotations + token * SIZE + columns, columns < SIZE)
    cosine, sine = tl.split(angles.reshape(1, COLUMNS // 2, 2))
    turned = tl.join(real * cosine - imaginary * sine, real * sine + imaginary * cosine)
    tl.store(cells, turned.reshape(ROWS, COLUMNS), inside)


@triton.jit
def _attend(
    projected,
    bounds,
    result,
    scale,
    HEADS: tl.constexpr,
    SIZE: tl.constexpr,
    COLUMNS: tl.constexpr,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
):
    """One block of queries, of one head of one sequence, by the running softmax of Dao et al. 2022."""
    first_query, head, sequence = tl.program_id(0) * QUERIES, tl.program_id(1), tl.program_id(2)
    start = tl.load(bounds + sequence)
    length = tl.load(bounds + sequence + 1) - start
    if first_query >= length:
        return
    WIDTH: tl.constexpr = HEADS * SIZE
    columns = tl.arange(0, COLUMNS)[None, :]
    first_row = projected + start.to(tl.int64) * 3 * WIDTH + head * SIZE + columns
    rows = first_query + tl.arange(0, QUERIES)[:, None]
    inside = (rows < length) & (columns < SIZE)
    queries = tl.load(first_row + rows * 3 * WIDTH, inside, 0)

    highest = tl.full([QUERIES], -float("inf"), tl.float32)
    total = tl.zeros([QUERIES], tl.float32)
    attended = tl.zeros([QUERIES, COLUMNS], tl.float32)
    for first_key in range(0, length, KEYS):
        places = first_key + tl.arange(0, KEYS)
        cells = first_row + places[:, None] * 3 * WIDTH
        present = (places[:, None] < length) & (columns < SIZE)
        keys, values = tl.load(cells + WIDTH, present, 0), tl.load(cells + 2 * WIDTH, present, 0)
        logits = tl.where(places[None, :] < length, tl.dot(queries, keys.T), -float("inf"))
        new_highest = tl.maximum(highest, tl.max(logits, 1) * scale)
        shares = tl.exp2(logits * scale - new_highest[:, None])
        correction = tl.exp2(highest - new_highest)
        total = total * correction + tl.sum(shares, 1)
        attended = tl.dot(shares.to(values.dtype), values, attended * correction[:, None])
        highest = new_highest
    target = result + (start.to(tl.int64) + rows) * WIDTH + head * SIZE + columns
    tl.store(target, attended / total[:, None], inside)


def compile_all(device: torch.device) -> None:
    """Run each kernel once at the default model's size. Raises whatever keeps Triton from working here."""
    heads, size = 20, 64
    projected = torch.zeros(1, 3, heads, size, dtype=torch.float16, device=device)
    ones = torch.ones(heads * size, device=device)
    rotate(projected, torch.ones(1, size // 2, dtype=torch.complex64, device=device))
    attended = attend(projected, torch.tensor([0, 1], dtype=torch.int32, device=device), longest=1)
    normalize(attended.flatten(1), ones, Affine(ones, ones))
