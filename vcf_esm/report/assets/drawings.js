// The heat map and the exons, as SVG so that they print sharply.

const CELL = { width: 13, height: 10 };
const DRAWING_WIDTH = 600;
const HEAT_MAP = settings.heatMap;
const COLOUR_STOPS = HEAT_MAP.colours.map((hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16)));

/** Gives a colour from light at 0 to dark at 1. */
function shade(share) {
  const place = Math.min(Math.max(share, 0), 1) * (COLOUR_STOPS.length - 1);
  const below = Math.min(Math.floor(place), COLOUR_STOPS.length - 2);
  const mixed = COLOUR_STOPS[below].map((from, channel) =>
    Math.round(from + (COLOUR_STOPS[below + 1][channel] - from) * (place - below)),
  );
  return `rgb(${mixed.join(",")})`;
}

const llrColour = (llr) => (isGiven(llr) ? shade(llr / HEAT_MAP.llrFloor) : "#ccc");

/** Reads LLRs as the cache stores them, so that a cell rounds as the table does. */
function unpack(base64) {
  const cells = new Int16Array(bytesOf(base64).buffer);
  return Array.from(cells, (cell) => (cell === HEAT_MAP.unscored ? null : cell / HEAT_MAP.scale));
}

const rect = (x, y, width, height, more, ...children) => svg("rect", { x, y, width, height, ...more }, children);
const label = (x, y, text, className = "", anchor = "middle") =>
  svg("text", { x, y, class: className, "text-anchor": anchor }, text);
const canvas = (height, description, ...children) =>
  svg("svg", { viewBox: `0 0 ${DRAWING_WIDTH} ${height}`, role: "img", "aria-label": description }, children);

/** Draws every substitution around the variant. The changed residues are framed, or a missense change's cell. */
function drawHeatMap({ first, residues, cells, profile, proteinLength, markedStart, markedEnd, mutant, clinvar }) {
  const order = HEAT_MAP.residueOrder;
  const scores = unpack(cells);
  const past = first + residues.length;
  const [left, top] = [16, 62];
  const bottom = top + order.length * CELL.height;
  const x = (index) => left + (index - first) * CELL.width;
  const y = (letter) => top + order.indexOf(letter) * CELL.height;
  const shapes = [...order].map((letter) => label(7, y(letter) + 0.85 * CELL.height, letter, "residue"));

  for (let index = first; index < past; index++) {
    const old = residues[index - first];
    const isChanged = index >= markedStart && index < markedEnd;
    const middle = x(index) + CELL.width / 2;
    shapes.push(label(middle, top - 4, old, isChanged ? "residue changed" : "residue"));
    if (index === markedStart || ((index + 1) % 10 === 0 && Math.abs(index - markedStart) > 2)) {
      shapes.push(label(middle, bottom + 13, index + 1, index === markedStart && isChanged ? "changed" : ""));
    }
    [...order].forEach((letter, row) => {
      const llr = order.includes(old) ? scores[(index - first) * order.length + row] : null;
      const tip = isGiven(llr) ? `${old}${index + 1}${letter}: LLR ${fixed(llr)}` : `${old}${index + 1} has no LLR`;
      shapes.push(rect(x(index), y(letter), CELL.width, CELL.height, { class: "cell", fill: llrColour(llr) }, svg("title", {}, tip)));
      if (letter === old) shapes.push(svg("circle", { cx: middle, cy: y(letter) + CELL.height / 2, r: 1.5, class: "wild" }));
    });
  }
  for (const known of clinvar) shapes.push(drawClinvarMark(x(known.index), y(known.mutant), known));

  const width = mutant ? CELL.width : Math.max(x(Math.min(past, markedEnd)) - x(markedStart), 1);
  const height = mutant ? CELL.height : bottom - top;
  const frame = [x(markedStart) - 1.5, (mutant ? y(mutant) : top) - 1.5, width + 3, height + 3];
  shapes.push(rect(...frame, { class: "halo" }), rect(...frame, { class: "mark" }));
  return canvas(bottom + 18, `LLR of each substitution at residues ${first + 1} to ${past}`,
    drawProfile(unpack(profile), proteinLength, first, past, left, x(past)), shapes, drawScale(top, bottom));
}

/** Marks a cell with a triangle if ClinVar has the change as pathogenic, and with a ring if as benign. */
function drawClinvarMark(left, top, { isPathogenic, description }) {
  const [cx, cy] = [left + CELL.width / 2, top + CELL.height / 2];
  const tip = svg("title", {}, description);
  if (isPathogenic) return svg("path", { d: `M${cx} ${cy - 4}l4.5 7.5h-9z`, class: "clinvar-pathogenic" }, tip);
  return svg("circle", { cx, cy, r: 3.2, class: "clinvar-benign" }, tip);
}

/** Draws the mean LLR along the whole protein, and the part of it that the heat map enlarges. */
function drawProfile(profile, proteinLength, first, past, left, right) {
  const width = HEAT_MAP.residues * CELL.width;
  const x = (index) => left + (width * index) / proteinLength;
  const bin = width / profile.length;
  return [
    label(left, 9, "1", "", "start"),
    label(left + width / 2, 9, `whole protein, mean LLR${profile.every(isGiven) ? "" : "; grey was not scored"}`),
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
      label(left + 12, top + 7 + share * (bottom - top - 7), fixed(share * HEAT_MAP.llrFloor, 0), "", "start")),
  ];
}

/** Makes the function from a base of the mRNA to its x. Untranslated ends are squeezed, since they can dwarf the coding part. */
function mrnaScale(length, start, end) {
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

/** Draws the exons. Every place is a base of the wild-type mRNA. */
function drawExons({ offsets, length, cdsStart, cdsEnd, variant, lost, affected, newStart, newStop, nmdLines }) {
  const x = mrnaScale(length, cdsStart, cdsEnd);
  const isLost = (base) => lost && base >= lost.start && base < lost.end;
  const middle = 44;
  const band = (from, to, height, className) =>
    to > from && rect(x(from), middle - height / 2, x(to) - x(from), height, { class: className });
  const shapes = [band(0, length, 8, "utr"), band(cdsStart, cdsEnd, 20, "coding"), lost && band(lost.start, lost.end, 20, "lost")];

  offsets.forEach((offset, exon) => {
    const [from, to] = [Math.max(offset, cdsStart), Math.min(offsets[exon + 1] ?? length, cdsEnd)];
    if (exon) shapes.push(svg("path", { d: `M${x(offset)} ${middle - 11}v22`, class: "junction" }));
    if (x(to) - x(from) > 6 * String(exon + 1).length + 2) {
      const centre = (from + to) / 2;
      shapes.push(label(x(centre), middle + 3.5, exon + 1, isLost(centre) ? "on-light" : "on-dark"));
    }
  });

  const pointer = (at) => svg("path", { d: `M${at} ${middle - 11}l-4.5 -8h9z`, class: "pointer" });
  const flag = (at, name, className) => [
    svg("path", { d: `M${at} ${middle + 10}V${middle - 22}`, class: `${className}-line` }),
    svg("circle", { cx: at, cy: middle - 24, r: 4, class: `${className}-head` }),
    label(at, middle - 33, name, `${className}-label`, anchorAt(at)),
  ];
  let below = middle + 24;
  if (affected) {
    const [from, to] = [x(affected.start), x(affected.end)];
    shapes.push(
      rect(from, middle - 13, Math.max(to - from, 1), 26, { class: "assumed" }),
      label((from + to) / 2, below + 1, affected.label, "changed", anchorAt((from + to) / 2)),
    );
    below += 14;
  }
  const flagged = [newStart, newStop?.base].filter(isGiven).map(x);
  const isClear = (gap) => isGiven(variant) && flagged.every((at) => Math.abs(at - x(variant)) > gap);
  if (isClear(3)) shapes.push(pointer(x(variant)));
  if (isClear(70)) shapes.push(label(x(variant), middle - 23, "variant", "changed", anchorAt(x(variant))));
  if (isGiven(newStart)) shapes.push(flag(x(newStart), "next Met (assumed)", "start"));
  if (newStop) shapes.push(flag(x(newStop.base), newStop.label, "stop"));
  for (const { base, junction } of nmdLines) {
    const at = x(base);
    const isLeft = at < DRAWING_WIDTH / 2;
    shapes.push(
      svg("path", { d: `M${at} ${middle - 15}V${below + 2}`, class: "nmd-line" }),
      label(at + (isLeft ? 4 : -4), below + 2, `50 bp before the ${junction}`, "nmd-label", isLeft ? "start" : "end"),
    );
    below += 14;
  }
  return canvas(below - 6, "The variant's place among the exons", shapes);
}
