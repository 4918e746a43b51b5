"""Score the coding variants of a VCF on every protein isoform with ESM protein language models."""
