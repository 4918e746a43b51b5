"""Options that together make one object, declared once for all the commands that take it."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, get_args

from vcf_esm import Limits, Reference, Rules, Scorer, Sensitivity
from vcf_esm.cli import options
from vcf_esm.model.identity import DEFAULT_MODEL

_PAPER = Sensitivity()


class _MadeBy(NamedTuple):
    build: Callable[..., object]


def _reference(
    gtf: options.Gtf = None,
    fasta: options.Fasta = None,
    ensembl: options.Ensembl = None,
    ensembl_server: options.EnsemblServer = None,
    index: options.Index = None,
    assembly: options.Assembly = None,
) -> Reference:
    return Reference(gtf, fasta, ensembl, ensembl_server, index, assembly)


def _scorer(
    cache: options.Cache = None,
    model: options.Model = DEFAULT_MODEL,
    heads: options.Heads = None,
    cached_only: options.CachedOnly = False,
    precision: options.Precision = "auto",
    device: options.Device = "auto",
) -> Scorer:
    return Scorer(
        model, cache, cached_only=cached_only, precision=precision, device=device, heads=heads or ()
    )


def _rules(
    nmd_rule: options.NmdRule = None,
    isv_benign: options.IsvBenign = _PAPER.benign_above,
    isv_damaging: options.IsvDamaging = _PAPER.damaging_below,
    isv_gap: options.IsvGap = _PAPER.gap_over,
) -> Rules:
    return Rules(nmd_rule, Sensitivity(isv_benign, isv_damaging, isv_gap))


def _panel(
    transcripts: options.Transcripts = None,
    genes: options.Genes = None,
    regions: options.Regions = None,
    isoforms: options.Isoforms = "all",
) -> Limits:
    return Limits(transcripts=transcripts, genes=genes, regions=regions, isoforms=isoforms)


def _work(
    max_frequency: options.MaxFrequency = None,
    frequency_fields: options.FrequencyFields = None,
    samples: options.Samples = None,
    time_limit: options.TimeLimit = None,
) -> Limits:
    return Limits(
        max_frequency=max_frequency, frequency_fields=frequency_fields, samples=samples, time_limit=time_limit
    )


PanelOptions = Annotated[Limits, _MadeBy(_panel)]
WorkOptions = Annotated[Limits, _MadeBy(_work)]
ReferenceOptions = Annotated[Reference, _MadeBy(_reference)]
ScorerOptions = Annotated[Scorer, _MadeBy(_scorer)]
RulesOptions = Annotated[Rules, _MadeBy(_rules)]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as typer must see it: each group's options stand in the place of its parameter."""
    plain, groups = [], {}
    for name, parameter in inspect.signature(command).parameters.items():
        made_by = get_args(parameter.annotation)[-1:]
        if made_by and isinstance(made_by[0], _MadeBy):
            groups[name] = made_by[0].build, inspect.signature(made_by[0].build).parameters
        else:
            plain.append(parameter)

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        built = {
            name: build(**{key: values.pop(key) for key in own}) for name, (build, own) in groups.items()
        }
        command(**values, **built)

    parameters = [*plain, *(parameter for _, own in groups.values() for parameter in own.values())]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
