"""What an allele does to a transcript: protein change, HGVS and NMD. Pure functions."""
