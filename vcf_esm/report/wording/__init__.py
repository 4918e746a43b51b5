"""The words that people read: one label and one sentence for each thing that a report can say."""
