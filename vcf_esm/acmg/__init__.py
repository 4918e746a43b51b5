"""The ACMG criteria that vcf-esm gives evidence for."""
