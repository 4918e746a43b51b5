// The heat map and the exons, as SVG so that they print sharply.

const CELL = { width: 13, height: 10 };
const DRAWING_WIDTH = 600;
const NMD_LIMIT = 50;

const unpack = (text) => Array.from(atob(text), (byte) => byte.charCodeAt(0) / settings.cells.steps + settings.cells.lowest);
const rect = (x, y, width, height, more, ...children) => svg("rect", { x, y, width, height, ...more }, children);
const label = (x, y, text, className = "", anchor = "middle") =>
  svg("text", { x, y, class: className, "text-anchor": anchor }, text);
const canvas = (height, description, ...children) =>
  svg("svg", { viewBox: `0 0 ${DRAWING_WIDTH} ${height}`, role: "img", "aria-label": description }, children);

function drawHeatMap(matrix, first, past, proteinLength, [residue, removed, added]) {
  const order = settings.residueOrder;
  const [start, residues, packed] = matrix.stretches.findLast(([from]) => from <= first);
  const scores = unpack(packed);
  const [left, top] = [16, 62];
  const bottom = top + order.length * CELL.height;
  const x = (index) => left + (index - first) * CELL.width;
  const truncates = added === "*" || added === "X";
  const parts = [...order].map((letter, row) => label(7, top + (row + 0.85) * CELL.height, letter, "residue"));

  for (let index = first; index < past; index++) {
    const old = residues[index - start];
    const isChanged = index >= residue && (truncates || index < residue + removed);
    const middle = x(index) + CELL.width / 2;
    parts.push(label(middle, top - 4, old, isChanged ? "residue changed" : "residue"));
    if (index === residue || ((index + 1) % 10 === 0 && Math.abs(index - residue) > 2)) {
      parts.push(label(middle, bottom + 13, index + 1, index === residue ? "changed" : ""));
    }
    [...order].forEach((letter, row) => {
      const llr = scores[(index - start) * order.length + row];
      const y = top + row * CELL.height;
      const hasScore = order.includes(old);
      const tip = hasScore ? `${old}${index + 1}${letter}: LLR about ${fixed(llr)}` : `${old}${index + 1} has no LLR`;
      parts.push(rect(x(index), y, CELL.width, CELL.height, { class: "cell", fill: hasScore ? llrColour(llr) : "#ccc" }, svg("title", {}, tip)));
      if (letter === old) parts.push(svg("circle", { cx: middle, cy: y + CELL.height / 2, r: 1.5, class: "wild" }));
    });
  }

  const isMissense = removed === 1 && added.length === 1 && !truncates;
  const changedPast = truncates ? past : Math.min(past, residue + removed);
  const box = isMissense
    ? [x(residue), top + order.indexOf(added) * CELL.height, CELL.width, CELL.height]
    : [x(residue), top, Math.max(x(changedPast) - x(residue), 1), bottom - top];
  const frame = [box[0] - 1.5, box[1] - 1.5, box[2] + 3, box[3] + 3];
  parts.push(rect(...frame, { class: "halo" }), rect(...frame, { class: "mark" }));
  return canvas(bottom + 18, `LLR of each substitution at residues ${first + 1} to ${past}`,
    drawProfile(unpack(matrix.profile), proteinLength, first, past, [left, x(past)]), parts, drawScale(top, bottom));
}

/** The mean LLR along the whole protein, and the part of it that the heat map enlarges. */
function drawProfile(profile, proteinLength, first, past, [left, right]) {
  const width = settings.cells.window * CELL.width;
  const x = (index) => left + (width * index) / proteinLength;
  const bin = width / profile.length;
  return [
    label(left, 9, "1", "", "start"),
    label(left + width / 2, 9, "whole protein, mean LLR"),
    label(left + width, 9, whole(proteinLength), "", "end"),
    profile.map((llr, place) => rect(left + place * bin, 13, bin + 0.4, 14, { class: "cell", fill: llrColour(llr) })),
    svg("path", { d: `M${x(first)} 27H${x(past)}L${right} 48H${left}Z`, class: "zoom" }),
    rect(x(first), 13, Math.max(x(past) - x(first), 1), 14, { class: "mark thin" }),
  ];
}

function drawScale(top, bottom) {
  const [left, steps] = [DRAWING_WIDTH - 42, 36];
  const height = (bottom - top) / steps;
  return [
    label(left, top - 4, "LLR", "", "start"),
    Array.from({ length: steps }, (_, step) =>
      rect(left, top + step * height, 9, height + 0.4, { class: "cell", fill: shade(step / (steps - 1)) })),
    [0, 1 / 3, 2 / 3, 1].map((share) =>
      label(left + 12, top + 7 + share * (bottom - top - 7), fixed(share * settings.llrFloor, 0), "", "start")),
  ];
}

const exonOf = (transcript, base) => Math.max(1, transcript.offsets.findLastIndex((offset) => offset <= base) + 1);

/** From a base of the mRNA to its x. Untranslated ends are squeezed, since they can dwarf the coding part. */
function mrnaScale({ length, cds: [start, end] }) {
  const [margin, longest] = [12, 0.1 * (end - start)];
  const [before, after] = [Math.min(start, longest), Math.min(length - end, longest)];
  const perBase = (DRAWING_WIDTH - 2 * margin) / (before + end - start + after);
  return (base) => {
    if (base < start) return margin + perBase * before * (Math.max(base, 0) / start);
    if (base <= end) return margin + perBase * (before + base - start);
    return margin + perBase * (before + end - start + after * Math.min((base - end) / (length - end), 1));
  };
}

const anchorAt = (x) => (x < 90 ? "start" : x > DRAWING_WIDTH - 90 ? "end" : "middle");

function drawExons(transcript, base, [residue, , added], newStop) {
  const { offsets, length, cds: [cdsStart, cdsEnd] } = transcript;
  const x = mrnaScale(transcript);
  const truncates = added === "*" || added === "X";
  const lostFrom = truncates ? Math.min(Math.max(base, cdsStart + 3 * residue), cdsEnd) : cdsEnd;
  const middle = 44;
  const band = (from, to, height, className) =>
    to > from && rect(x(from), middle - height / 2, x(to) - x(from), height, { class: className });
  const parts = [band(0, length, 8, "utr"), band(cdsStart, lostFrom, 20, "coding"), band(lostFrom, cdsEnd, 20, "lost")];

  offsets.forEach((offset, exon) => {
    const [from, to] = [Math.max(offset, cdsStart), Math.min(offsets[exon + 1] ?? length, cdsEnd)];
    if (exon) parts.push(svg("path", { d: `M${x(offset)} ${middle - 11}v22`, class: "junction" }));
    if (x(to) - x(from) > 6 * String(exon + 1).length + 2) {
      const centre = (from + to) / 2;
      parts.push(label(x(centre), middle + 3.5, exon + 1, centre < lostFrom ? "on-dark" : "on-light"));
    }
  });

  const pointer = (at) => svg("path", { d: `M${at} ${middle - 11}l-4.5 -8h9z`, class: "pointer" });
  if (!newStop) {
    parts.push(pointer(x(base)), label(x(base), middle - 23, "variant", "changed", anchorAt(x(base))));
    return canvas(60, "The variant's place among the exons", parts);
  }
  const [stopEnd, codingJunction, lastJunction] = newStop;
  const stopX = x(stopEnd);
  const isApart = stopX - x(base) > 3;
  if (isApart) parts.push(pointer(x(base)));
  if (stopX - x(base) > 70) parts.push(label(x(base), middle - 23, "frameshift", "", anchorAt(x(base))));
  parts.push(
    svg("path", { d: `M${stopX} ${middle + 10}V${middle - 22}`, class: "stop-line" }),
    svg("circle", { cx: stopX, cy: middle - 24, r: 4, class: "stop-head" }),
    label(stopX, middle - 33, "new stop", "stop-label", anchorAt(stopX)),
  );
  const lines = codingJunction === lastJunction
    ? [[lastJunction, "last junction"]]
    : [[codingJunction, "last coding junction"], [lastJunction, "transcript's last junction"]];
  const drawn = lines.filter(([junction]) => isGiven(junction));
  drawn.forEach(([junction, name], place) => {
    const at = x(junction - NMD_LIMIT);
    const y = middle + 24 + 14 * place;
    const isLeft = at < DRAWING_WIDTH / 2;
    parts.push(
      svg("path", { d: `M${at} ${middle - 15}V${y + 2}`, class: "nmd-line" }),
      label(at + (isLeft ? 4 : -4), y + 2, `50 bp before the ${name}`, "nmd-label", isLeft ? "start" : "end"),
    );
  });
  return canvas(62 + 14 * drawn.length, "The exons, the new stop and the 50 bp line", parts);
}
