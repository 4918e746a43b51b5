"""The passes that the model makes for a plan: each distinct sequence once, in the order of the plan."""

from typing import NamedTuple

from vcf_esm.method.tiling import WINDOW


class ModelInput(NamedTuple):
    sequence: str
    precision: str
    """As it is asked for. The device may run a more exact one."""


class Job:
    def __init__(self) -> None:
        self._inputs: list[tuple[ModelInput, bool]] = []
        """Each with whether it is a window of a protein, and not half of an indel's pair."""
        self._windows: set[str] = set()
        self._mutants: set[str] = set()

    def add_window(self, sequence: str, precision: str) -> None:
        self._inputs.append((ModelInput(sequence, precision), True))
        self._windows.add(sequence)

    def add_wild_type(self, sequence: str, precision: str) -> None:
        self._inputs.append((ModelInput(sequence, precision), False))

    def add_mutant(self, sequence: str, precision: str) -> None:
        self._inputs.append((ModelInput(sequence, precision), False))
        self._mutants.add(sequence)

    def inputs(self, windows_in: str | None = None) -> list[ModelInput]:
        """List the distinct passes: as planned, or as they would be with the windows in another precision."""
        passes = []
        for one, is_window in self._inputs:
            if is_window and windows_in:
                passes.append(ModelInput(one.sequence, windows_in))
            else:
                passes.append(one)
        return list(dict.fromkeys(passes))

    @property
    def residues(self) -> int:
        return sum(len(one.sequence) for one in self.inputs())

    def is_reference(self, sequence: str) -> bool:
        """Say whether missense changes may be looked up in this sequence, now or by a later run.

        That holds for a protein's window, and for an indel's wild type that was not cropped.
        """
        if sequence in self._windows:
            return True
        return len(sequence) < WINDOW and sequence not in self._mutants
