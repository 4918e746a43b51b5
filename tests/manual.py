"""Runs the examples of the manual's pages."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from builders import ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def run_examples(page, folder):
    """Runs each `sh` and `python` block in a copy of the examples. None may need the default model."""
    for name in ("examples", "annotations_cache"):
        shutil.copytree(ROOT / name, folder / name)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for language, interpreter in (("sh", ["bash", "-euo", "pipefail"]), ("python", [sys.executable])):
        for block in blocks(page, language):
            result = subprocess.run(
                [*interpreter, "-c", block], cwd=folder, env=environment, capture_output=True, text=True
            )
            assert result.returncode == 0, block + result.stderr
            assert "Running esm2-650m" not in result.stderr, block
