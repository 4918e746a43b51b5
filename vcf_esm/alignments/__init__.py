"""Alignments of human proteins to other mammals: their reader, their store, and their part in PATH."""
