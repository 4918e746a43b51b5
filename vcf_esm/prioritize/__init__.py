"""From annotated alleles to a ranked shortlist for each proband."""
