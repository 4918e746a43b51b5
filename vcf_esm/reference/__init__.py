"""From an annotation and a genome to a self-contained transcript index."""
