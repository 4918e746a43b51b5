# mypy: disable-error-code="no-untyped-def, untyped-decorator"
"""Layer norm, rotary attention and the heads' last layer, in Triton. All sums are in float32.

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
_LAUNCH = {"num_warps": 4, "num_stages": 3}
_CHANGES_AT_ONCE = 128


def normalize(states: Tensor, offset: Tensor, norm: Affine) -> Tensor:
    """Return the layer norm of `states + offset`."""
    tokens, width = states.shape
    result = torch.empty_like(states)
    with torch.cuda.device_of(states):
        _normalize[(tokens,)](states, offset, *norm, result, width, triton.next_power_of_2(width))
    return result


def attend(projected: Tensor, rotations: Tensor | None, bounds: Tensor, longest: int) -> Tensor:
    """Return the attention within each sequence, from (token, query/key/value, head, feature).

    With `rotations`, the keys are first turned in place, and each query is turned as it is read.
    """
    tokens, _, heads, size = projected.shape
    result = projected.new_empty(tokens, heads, size)
    angles = None if rotations is None else torch.view_as_real(rotations)
    # The kernel takes powers of 2, which a GPU computes directly, in place of powers of e.
    scale = math.log2(math.e) / math.sqrt(size)
    shape = heads, size, max(16, triton.next_power_of_2(size))
    grid = triton.cdiv(longest, _QUERIES_AT_ONCE), heads, len(bounds) - 1
    with torch.cuda.device_of(projected):
        if angles is not None:
            _rotate_keys[(tokens,)](projected, angles, *shape, triton.next_power_of_2(heads))
        _attend[grid](
            projected, angles, bounds, result, scale, *shape, _QUERIES_AT_ONCE, _KEYS_AT_ONCE, **_LAUNCH
        )
    return result


def score_changes(
    sites: Tensor, likelihoods: Tensor, choices: Tensor, hidden: Tensor, output: Tensor
) -> Tensor:
    """Return what `plain.score_changes` does, without storing the hidden layer."""
    result = sites.new_empty(len(sites), len(choices))
    inputs = [part.contiguous() for part in (sites, likelihoods, choices, hidden, output)]
    units = len(output), triton.next_power_of_2(len(output))
    grid = (triton.cdiv(result.numel(), _CHANGES_AT_ONCE),)
    with torch.cuda.device_of(sites):
        _score_changes[grid](*inputs, result, result.numel(), len(choices), *units, _CHANGES_AT_ONCE)
    return result


def compile_all(device: torch.device) -> None:
    """Run a layer's kernels at the default model's size. Raises whatever keeps Triton from working here."""
    heads, size = 20, 64
    projected = torch.zeros(1, 3, heads, size, dtype=torch.float16, device=device)
    rotations = torch.ones(1, size // 2, dtype=torch.complex64, device=device)
    attended = attend(projected, rotations, torch.tensor([0, 1], dtype=torch.int32, device=device), longest=1)
    ones = torch.ones(heads * size, device=device)
    normalize(attended.flatten(1), ones, Affine(ones, ones))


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
def _turn(values, angles):
    """Multiply complex numbers, whose real and imaginary parts alternate along each row."""
    real, imaginary = tl.split(values.to(tl.float32).reshape(values.shape[0], values.shape[1] // 2, 2))
    cosine, sine = tl.split(angles.reshape(angles.shape[0], angles.shape[1] // 2, 2))
    turned = tl.join(real * cosine - imaginary * sine, real * sine + imaginary * cosine)
    return turned.reshape(values.shape[0], values.shape[1]).to(values.dtype)


@triton.jit
def _rotate_keys(
    projected, angles, HEADS: tl.constexpr, SIZE: tl.constexpr, COLUMNS: tl.constexpr, ROWS: tl.constexpr
):
    """Turn the keys of one token, which are a row for each head."""
    token = tl.program_id(0).to(tl.int64)
    rows, columns = tl.arange(0, ROWS)[:, None], tl.arange(0, COLUMNS)[None, :]
    cells = projected + ((3 * token + 1) * HEADS + rows) * SIZE + columns
    inside = (rows < HEADS) & (columns < SIZE)
    own_angles = tl.load(angles + token * SIZE + columns, columns < SIZE)
    tl.store(cells, _turn(tl.load(cells, inside), own_angles), inside)


@triton.jit
def _attend(
    projected,
    angles,
    bounds,
    result,
    scale,
    HEADS: tl.constexpr,
    SIZE: tl.constexpr,
    COLUMNS: tl.constexpr,
    QUERIES: tl.constexpr,
    KEYS: tl.constexpr,
):
    """Attend from one block of queries, of one head of one sequence, as FlashAttention does."""
    first_query, head, sequence = tl.program_id(0) * QUERIES, tl.program_id(1), tl.program_id(2)
    start = tl.load(bounds + sequence).to(tl.int64)
    length = (tl.load(bounds + sequence + 1) - start).to(tl.int32)
    if first_query >= length:
        return
    WIDTH: tl.constexpr = HEADS * SIZE
    columns = tl.arange(0, COLUMNS)[None, :]
    first_row = projected + start * 3 * WIDTH + head * SIZE + columns
    rows = first_query + tl.arange(0, QUERIES)[:, None]
    inside = (rows < length) & (columns < SIZE)
    queries = tl.load(first_row + rows * 3 * WIDTH, inside, 0)
    if angles is not None:
        queries = _turn(queries, tl.load(angles + (start + rows) * SIZE + columns, inside, 0))

    # The last block of keys goes first, so that the loop over the whole blocks needs no mask.
    last_block = (length - 1) // KEYS * KEYS
    places = last_block + tl.arange(0, KEYS)
    cells = first_row + places[:, None] * 3 * WIDTH
    present = (places[:, None] < length) & (columns < SIZE)
    keys, values = tl.load(cells + WIDTH, present, 0), tl.load(cells + 2 * WIDTH, present, 0)
    logits = tl.where(places[None, :] < length, tl.dot(queries, keys.T) * scale, -float("inf"))
    highest = tl.max(logits, 1)
    shares = tl.exp2(logits - highest[:, None])
    total = tl.sum(shares, 1)
    attended = tl.dot(shares.to(values.dtype), values)
    for first_key in range(0, last_block, KEYS):
        cells = first_row + (first_key + tl.arange(0, KEYS))[:, None] * 3 * WIDTH
        keys, values = (
            tl.load(cells + WIDTH, columns < SIZE, 0),
            tl.load(cells + 2 * WIDTH, columns < SIZE, 0),
        )
        logits = tl.dot(queries, keys.T)
        new_highest = tl.maximum(highest, tl.max(logits, 1) * scale)
        shares = tl.exp2(logits * scale - new_highest[:, None])
        correction = tl.exp2(highest - new_highest)
        total = total * correction + tl.sum(shares, 1)
        attended = tl.dot(shares.to(values.dtype), values, attended * correction[:, None])
        highest = new_highest
    tl.store(result + (start + rows) * WIDTH + head * SIZE + columns, attended / total[:, None], inside)


@triton.jit(do_not_specialize=["changes", "choice_count"])
def _score_changes(
    sites,
    likelihoods,
    choices,
    hidden,
    output,
    result,
    changes,
    choice_count,
    UNITS: tl.constexpr,
    COLUMNS: tl.constexpr,
    BLOCK: tl.constexpr,
):
    """Score a block of changes, numbered by site and then by choice."""
    numbers = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    inside = numbers < changes
    units = tl.arange(0, COLUMNS)[None, :]
    used = units < UNITS
    value = tl.load(sites + numbers // choice_count * UNITS + units, inside & used, 0)
    value += tl.load(choices + numbers % choice_count * UNITS + units, inside & used, 0)
    for column in tl.static_range(2):
        value += tl.load(likelihoods + 2 * numbers + column, inside) * tl.load(
            hidden + 2 * units + column, used, 0
        )
    gelu = value * (1 + tl.erf(value * 0.5**0.5)) / 2
    total = tl.sum(gelu * tl.load(output + units, used, 0), 1, keep_dims=True)
    tl.store(result + numbers, total, inside)
