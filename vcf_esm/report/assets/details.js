// What an open row shows.

const ISOFORMS_SHOWN = 12;
let stored;

/** Most of the file's bytes, so they are parsed only once a row is opened. */
const storedDetails = () => (stored ??= JSON.parse(document.getElementById("details").textContent));
const block = (title, ...children) => html("div", { class: "block" }, html("h3", {}, title), children);
const caption = (...children) => html("p", { class: "caption" }, children);

function plainTable(titles, lines) {
  const head = html("tr", {}, titles.filter(Boolean).map((title) => html("th", { scope: "col" }, title)));
  return html("table", { class: "plain" }, html("thead", {}, head), html("tbody", {}, lines));
}

function isoformScore(isoform) {
  if (isGiven(isoform.llr)) return llrMeter(isoform.llr);
  if (isGiven(isoform.indel)) return span("value", fixed(isoform.indel));
  if (isGiven(isoform.stop)) return stopCell(isoform);
  return span("muted", isoform.status);
}

function isoformBlock(isoforms) {
  const has = (key) => isoforms.some((isoform) => isGiven(isoform[key]));
  const [hasPath, hasDdg, hasNmd] = ["path", "ddg", "nmd"].map(has);
  const kinds = Object.entries({ llr: "LLR", indel: "Indel score", stop: "Stop score" }).filter(([key]) => has(key));
  const kindOf = (isoform) => kinds.find(([key]) => isGiven(isoform[key]))?.[1];
  const optional = (value, digits) => html("td", {}, isGiven(value) ? fixed(value, digits) : "");
  const ordered = isoforms.toSorted((a, b) => !a.shown - !b.shown || !b.uncounted - !a.uncounted);
  const lines = ordered.map((isoform) =>
    html("tr", { class: isoform.shown ? "shown" : isoform.uncounted ? "uncounted" : null },
      html("td", {}, isoform.transcript, isoform.roles && small(isoform.roles)),
      html("td", { class: "wraps" }, isoform.protein, " ", span("dna muted", shortened(isoform.dna ?? "", 30))),
      html("td", {}, isoformScore(isoform), kinds.length > 1 && small(kindOf(isoform))),
      hasPath && optional(isoform.path, 2),
      hasDdg && optional(isoform.ddg, 1),
      hasNmd && html("td", {}, NMD_WORDS[isoform.nmd])),
  );
  const titles = ["Transcript", "Change", kinds.length === 1 ? kinds[0][1] : "Score", hasPath && "Path.", hasDdg && "ΔΔG", hasNmd && "NMD"];
  const table = plainTable(titles, lines);
  return block(`Isoforms (${isoforms.length})`, html("div", { class: isoforms.length > ISOFORMS_SHOWN ? "tall" : null }, table));
}

function callBlock(row, details) {
  const hasQuality = callsOf(row).some((call) => isGiven(call.quality));
  const lines = callsOf(row).map((call) =>
    html("tr", { class: call.carries ? null : "uncounted" },
      html("td", {}, settings.samples[call.sample]),
      html("td", {}, call.zygosity, " ", span("muted", call.genotype)),
      html("td", {}, readsOf(call)),
      hasQuality && html("td", {}, call.quality)),
  );
  const facts = [
    ["Variant", [row.variant, row.id && ` (${row.id})`]],
    ["FILTER", row.filter ?? "not set"],
    isGiven(row.frequency) && ["Frequency", `${row.frequency} (${details.frequencyField})`],
    row.clinvar && ["ClinVar", [row.clinvar, details.review && ` (${details.review})`]],
  ].filter(Boolean);
  return block("Call",
    html("dl", {}, facts.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    lines.length > 0 && html("div", { class: "tall" }, plainTable(["Sample", "Genotype", "Support", hasQuality && "GQ"], lines)));
}

function exonSentence(row, details, transcript) {
  const [residue] = details.change;
  const exons = transcript.offsets.length;
  const sentences = [`The variant is in exon ${exonOf(transcript, details.base)} of ${exons}.`];
  if (details.newStop) {
    const junction = settings.nmdRule === "coding" ? "coding junction" : "junction";
    const side = isGiven(row.nmdDistance) ? `, ${sideOf(row.nmdDistance)} the last ${junction}` : `, with no ${junction} after it`;
    sentences.push(`The new stop ends in exon ${exonOf(transcript, details.newStop[0] - 1)}${side}.`);
  }
  if (isGiven(row.lost)) {
    const lost = transcript.residues - residue;
    sentences.push(html("b", {}, `${whole(lost)} of ${whole(transcript.residues)} residues (${percent(row.lost)}) are lost.`));
  }
  return caption(sentences.map((sentence) => [sentence, " "]), "Untranslated ends are not to scale.");
}

function drawingBlocks(row, details) {
  const { transcripts, matrices } = storedDetails();
  if (!details.change) return details.missing && block("No heat map or exons", caption(details.missing));
  const transcript = transcripts[row.transcript];
  const exons = block(`Exons of ${row.transcript}`,
    drawExons(transcript, details.base, details.change, details.newStop), exonSentence(row, details, transcript));
  const [matrix, first, past] = details.window ?? [];
  const heatMap = details.window
    ? block("The protein around the variant",
      drawHeatMap(matrices[matrix], first, past, transcript.residues, details.change),
      caption(`Every substitution by ${settings.model}; darker is more damaging. Dots are the reference residues, and the frame is this variant.`))
    : details.missing && block("No heat map", caption(details.missing));
  return details.newStop ? [exons, heatMap] : [heatMap, exons];
}

function detailsPanel(row) {
  const details = storedDetails().details[row.number];
  const remarks = [
    row.reason && html("li", {}, span("chip plain", "unscored"), " ", row.reason),
    details.evidence && html("li", {}, evidenceCell(row), " ", details.evidence),
    failsFilter(row) && html("li", {}, span("chip failed", "FILTER"), " The call failed: ", row.filter),
    (details.cautions ?? []).map(([name, text]) => html("li", {}, span("chip caution", name), " ", text)),
  ].flat().filter(Boolean);
  return html("div", { class: "panel" },
    html("div", {},
      remarks.length > 0 && block("Evidence and cautions", html("ul", {}, remarks)),
      details.isoforms && isoformBlock(details.isoforms),
      callBlock(row, details)),
    html("div", {}, drawingBlocks(row, details)));
}
