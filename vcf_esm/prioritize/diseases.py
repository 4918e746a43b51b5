"""Matches a gene's known diseases to a mode of inheritance and to the patient's phenotype."""

from vcf_esm.family.ploidy import Chromosome
from vcf_esm.knowledge.hpo import Disease, DiseaseKind
from vcf_esm.knowledge.phenotype import PhenotypeScorer
from vcf_esm.prioritize.candidate import Candidate
from vcf_esm.prioritize.panel import Panel
from vcf_esm.prioritize.score import GeneMatch, ModeFit
from vcf_esm.reference.modes import Mode

# Panels write "monoallelic" and "biallelic" for genes on any chromosome.
_MODES_BY_CHROMOSOME = {
    Chromosome.AUTOSOME: {Mode.X_LINKED_DOMINANT: Mode.DOMINANT, Mode.X_LINKED_RECESSIVE: Mode.RECESSIVE},
    Chromosome.X: {Mode.DOMINANT: Mode.X_LINKED_DOMINANT, Mode.RECESSIVE: Mode.X_LINKED_RECESSIVE},
    Chromosome.Y: dict.fromkeys(Mode, Mode.Y_LINKED),
    Chromosome.MT: dict.fromkeys(Mode, Mode.MITOCHONDRIAL),
}


class GeneDiseases:
    """What HPO and the panel know of one gene. The panel's modes take precedence."""

    def __init__(self, candidate: Candidate, panel: Panel | None, phenotype: PhenotypeScorer) -> None:
        self._equivalents = _MODES_BY_CHROMOSOME[candidate.site.chromosome]
        self._phenotype = phenotype
        self._diseases = sorted(candidate.diseases, key=self._preference)
        self._is_known = bool(self._diseases) or panel is not None
        self.panel_modes = panel.modes_of(candidate) if panel else frozenset()
        is_mendelian = any(disease.kind is DiseaseKind.MENDELIAN for disease in self._diseases)
        self._is_only_risk_gene = not is_mendelian and panel is None
        stated = self.panel_modes or frozenset(mode for each in self._diseases for mode in each.modes)
        self.modes = self._on_chromosome(stated)
        """The gene's known modes; empty if none is stated."""

    def match(self, mode: Mode | None) -> GeneMatch:
        """Find the best disease with this mode or, failing that, the best of all. None takes any mode."""
        if not self._is_known:
            return GeneMatch(ModeFit.NO_DISEASE)
        if not self.modes or self._is_only_risk_gene:
            mode_fit = ModeFit.UNKNOWN
        elif mode is None or mode in self.modes:
            mode_fit = ModeFit.FITS
        else:
            mode_fit = ModeFit.DIFFERS
        if not self._diseases:
            return GeneMatch(mode_fit)
        fitting = (each for each in self._diseases if mode in self._on_chromosome(each.modes))
        disease = next(fitting, self._diseases[0])
        return GeneMatch(mode_fit, disease, self._phenotype.score(disease))

    def _preference(self, disease: Disease) -> tuple[float, bool, bool]:
        is_mendelian = disease.kind is DiseaseKind.MENDELIAN
        return -self._phenotype.score(disease), not is_mendelian, not disease.id.startswith("OMIM")

    def _on_chromosome(self, modes: frozenset[Mode]) -> frozenset[Mode]:
        return frozenset(self._equivalents.get(mode, mode) for mode in modes)
