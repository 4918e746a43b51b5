"""Writes the manual's generated parts. Run it after changing a field, an option or the API."""

import ast
import inspect
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer.main

import vcf_esm
from vcf_esm.acmg.pvs1 import Step
from vcf_esm.cli.main import app
from vcf_esm.effects.terms import Flag, Status
from vcf_esm.results.fields import ALLELE_FIELDS, ENTRY_SUBFIELDS, JOINT_SUBFIELDS
from vcf_esm.results.types import AlleleStatus

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Written by scripts/generate_docs.py. -->"


def of_fields(fields):
    rows = [f"| `{field.key}` | {field.type} | {field.description} |" for field in fields]
    return ["| Name | Type | Meaning |", "|---|---|---|", *rows]


def of_terms(terms):
    return ["| Value | Meaning |", "|---|---|", *(f"| `{term}` | {term.meaning} |" for term in terms)]


TABLES = {
    "fields": of_fields(ALLELE_FIELDS),
    "allele statuses": of_terms(AlleleStatus),
    "subfields": of_fields(ENTRY_SUBFIELDS),
    "statuses": of_terms(Status),
    "flags": of_terms(Flag),
    "steps": of_terms(Step),
    "joint subfields": of_fields(JOINT_SUBFIELDS),
}


def fields_page():
    return re.sub(
        r"(<!-- generated: (.*) -->\n)(\|.*\n)*",
        lambda found: found[1] + "\n".join(TABLES[found[2]]) + "\n",
        (DOCS / "fields.md").read_text(),
    )


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in lines)


def option_row(option):
    annotation = option.type_descriptor.annotation
    choices = "|".join(get_args(annotation)) if get_origin(annotation) is Literal else None
    name = option.metavar or option.name.upper()
    if option.opts[0].startswith("-"):
        value = "" if option.is_flag else option.metavar or choices or "VALUE"
        name = f"{', '.join(option.opts)} {value}".strip()
    default = option.show_default if isinstance(option.show_default, str) else option.default
    shown = "required" if option.required else "" if default is None or default is False else str(default)
    return f"`{name}`", option.help or "", shown


def leaves(command, name=""):
    if not hasattr(command, "commands"):
        yield name.strip(), command
    for word, below in getattr(command, "commands", {}).items():
        yield from leaves(below, f"{name} {word}")


def cli_page():
    """An option that several commands share is described once."""
    program, titles = typer.main.get_command(app), ["Option", "Meaning", "Default"]
    commands, users = dict(leaves(program)), defaultdict(list)
    for name, command in commands.items():
        for option in command.params:
            users[option_row(option)].append(name)
    shared = {row for row, names in users.items() if len(names) > 2 and row[0].startswith("`-")}
    parts = [
        "# Commands",
        NOTICE,
        "These go before the command.",
        table(titles, map(option_row, program.params)),
    ]
    for name, command in commands.items():
        rows = list(map(option_row, command.params))
        parts += [f"## {name}", inspect.cleandoc(command.help)]
        if own := [row for row in rows if row not in shared]:
            parts.append(table(titles, own))
        if common := [f"`{re.match(r'`([^ ,`]+)', row[0])[1]}`" for row in rows if row in shared]:
            parts.append(f"[Shared options](#shared-options): {', '.join(common)}.")
    return "\n\n".join([*parts, "## Shared options", table(titles, (r for r in users if r in shared))]) + "\n"


def signature(name, function):
    parameters = ast.unparse(function.args).removeprefix("self, ").replace("=", " = ")
    returns = "" if function.name == "__init__" else f" -> {ast.unparse(function.returns)}"
    return f"`{name}({parameters}){returns}`"


def attributes(definition):
    for node, following in pairwise([*definition.body, None]):
        if isinstance(node, ast.AnnAssign):
            meaning = following.value.value if isinstance(following, ast.Expr) else ""
            yield f"`{node.target.id}`", f"`{ast.unparse(node.annotation)}`", " ".join(meaning.split())
        elif isinstance(node, ast.FunctionDef) and "property" in map(ast.unparse, node.decorator_list):
            meaning = " ".join((ast.get_docstring(node) or "").split())
            yield f"`{node.name}`", f"`{ast.unparse(node.returns)}`", meaning


def api_section(name, member):
    (definition,) = ast.parse(inspect.getsource(member)).body
    parts = [f"### {name}", ast.get_docstring(definition)]
    if isinstance(definition, ast.FunctionDef):
        parts.insert(1, signature(name, definition))
    elif constructor := [node for node in definition.body if getattr(node, "name", "") == "__init__"]:
        parts.insert(1, signature(name, *constructor))
    elif rows := list(attributes(definition)):
        parts.append(table(["Name", "Type", "Meaning"], rows))
    return filter(None, parts)


def api_page():
    parts = [
        "# Python API",
        NOTICE,
        "The [guide](guide.md#from-python) has examples. Other names may change.",
    ]
    for module in (vcf_esm, vcf_esm.evaluate):
        members = {name: getattr(module, name) for name in module.__all__ if name != "__version__"}
        parts.append(f"## {module.__name__}")
        for name in sorted(members, key=lambda name: inspect.isclass(members[name])):
            parts += api_section(name, members[name])
    return "\n\n".join(parts) + "\n"


PAGES = {"fields.md": fields_page, "commands.md": cli_page, "api.md": api_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        (DOCS / name).write_text(page())
