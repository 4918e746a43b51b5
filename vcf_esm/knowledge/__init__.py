"""What is known beside our own scores: population frequencies, ClinVar, HPO, and other tools' fields."""
