"""What people read: the report, one variant's explanation and a gene's plot."""
