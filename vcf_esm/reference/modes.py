"""Modes of inheritance, as panels and HPO state them and as a family is tested against them."""

from enum import StrEnum


class Mode(StrEnum):
    DOMINANT = "dominant"
    RECESSIVE = "recessive"
    X_LINKED_RECESSIVE = "x_linked_recessive"
    X_LINKED_DOMINANT = "x_linked_dominant"
    """One copy can cause disease in a female too."""
    Y_LINKED = "y_linked"
    MITOCHONDRIAL = "mitochondrial"
    PATERNALLY_EXPRESSED = "paternally_expressed"
    """Imprinted: only the father's copy is expressed, so only a hit on that copy causes disease."""
    MATERNALLY_EXPRESSED = "maternally_expressed"
