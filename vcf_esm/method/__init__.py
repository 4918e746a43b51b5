"""The arithmetic of the scores: matrices, windows and indels, free of any model or store."""
