"""From VCF records to scored entries, and to what is said of each allele."""
