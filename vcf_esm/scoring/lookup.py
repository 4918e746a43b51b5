"""The cache as the scores' functions see it. It collects their misses, which become the model's plan."""

from collections.abc import Mapping, Sequence

from vcf_esm.acmg.points import ESM1B_BANDS, Bands
from vcf_esm.alignments.second_stage import SecondStage
from vcf_esm.method.indel import IndelPair
from vcf_esm.method.matrix import Matrix
from vcf_esm.model.heads import PATH, Head
from vcf_esm.model.identity import NAMED_MODELS
from vcf_esm.model.keys import MatrixKind
from vcf_esm.scoring.matrices import Kinds, Matrices, windows_over
from vcf_esm.scoring.plan import Need


def bands_of(model: str, heads: Mapping[str, Head]) -> Bands | None:
    """Give the calibration for ACMG points, if the model has one."""
    if model == NAMED_MODELS["esm1b"]:
        return ESM1B_BANDS
    if PATH in heads and heads[PATH].settings["cutoffs"]:
        return Bands.of_head(heads[PATH].settings["cutoffs"])
    return None


class Lookup:
    """Reads matrices and their cells, for one run on one thread."""

    def __init__(
        self,
        matrices: Matrices,
        heads: Mapping[str, Head],
        stage: SecondStage | None,
        *,
        cell_kinds: Sequence[MatrixKind] = (),
        ignore_cache: bool = False,
    ) -> None:
        """`cell_kinds` are all that a substitution's scores are read from."""
        self.heads, self.stage = heads, stage
        self.is_aligned = False
        """Whether the second stage gave the PATH that was last read."""
        self.bands = bands_of(matrices.model, heads)
        self.lacking: list[Need] = []
        """What the model must run on, for the reads that missed."""
        self.matrices = matrices
        self.cell_kinds = tuple(cell_kinds)
        self._ignores_cache = ignore_cache

    def cell(self, kind: MatrixKind, protein: str, index: int, column: int) -> int | None:
        matrix = self.matrix(kind, protein, index, index + 1, self.cell_kinds)
        return None if matrix is None else matrix.item(index, column)

    def matrix(
        self, kind: MatrixKind, protein: str, start: int, end: int, along: Kinds = ()
    ) -> Matrix | None:
        """Read a protein's matrix, of which only the rows from `start` to `end` are sure to be filled."""
        found = None if self._ignores_cache else self.matrices.find(kind, protein, start, end, along)
        if found is None:
            self.lacking += windows_over(protein, start, end)
            return None
        return found.values

    def pair(self, kind: MatrixKind, pair: IndelPair) -> tuple[Matrix, Matrix] | None:
        """Read the matrices of an indel's wild type and mutant."""
        rows = None if self._ignores_cache else self.matrices.find_pair(kind, pair)
        if rows is None:
            self.lacking.append(pair)
            return None
        return rows[0].matrix(), rows[1].matrix()
