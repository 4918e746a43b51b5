"""Writing records under a header that says how their scores were made."""

from collections.abc import Iterator

from vcf_esm.pipeline.annotator import Annotator
from vcf_esm.results.fields import OWN_KEYS
from vcf_esm.vcf.header import Header
from vcf_esm.vcf.writer import Write

# The start of the output is held back, so that a small input that is refused sends nothing down a pipe.
_BYTES_HELD_BACK = 2**20


def write_annotated(
    write: Write, annotator: Annotator, header: Header, declarations: list[str], texts: Iterator[bytes]
) -> None:
    """Write the header with our `##INFO` declarations and provenance, and then the records."""
    start = bytearray(bytes(header.with_own_lines(OWN_KEYS, declarations, annotator.provenance())))
    for text in texts:
        start += text
        if len(start) >= _BYTES_HELD_BACK:
            break
    write(bytes(start))
    for text in texts:
        write(text)
