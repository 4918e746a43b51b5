"""The family: pedigrees, the quality of calls, segregation, and checks of the samples."""
