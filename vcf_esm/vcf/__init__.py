"""Reading and writing VCF and BCF, and the table of our fields."""
