"""Annotating a batch's SNVs together, in arrays.

Most coding alleles are simple SNVs: they touch one gene, and are missense, synonymous or nonsense in each
isoform that they touch. `batch` places them, `pairs` phases those that share a codon, `entries` scores them
and `fields` writes them, a column at a time. The bytes are those that `Mapper`, `Annotator.results` and
`Encoder` would give, and every other allele is left to those three.
"""
