// What an open row shows: the gene, its disease and the evidence first, and the drawings last.

const MATCH_WORDS = { exact: "matches", related: "related", none: "no match" };
const OTHER_DISEASES_SHOWN = 5;

const block = (title, ...children) => line("block", html("h3", {}, title), children);
const caption = (...children) => html("p", { class: "caption" }, children);
const item = (...children) => html("li", {}, children);
const tableRow = (className, ...cells) => html("tr", { class: className }, cells.filter((cell) => cell !== false).map((cell) => html("td", {}, cell)));

function plainTable(className, titles, lines) {
  const head = titles && html("thead", {}, html("tr", {}, titles.filter(Boolean).map((title) => html("th", { scope: "col" }, title))));
  return line("scroll", html("table", { class: `plain ${className}` }, head, html("tbody", {}, lines)));
}

function factList(facts) {
  const given = facts.filter(({ value }) => value);
  return html("dl", {}, given.map(({ title, value }) => [html("dt", {}, title), html("dd", {}, value)]));
}

function diseaseBlock(row) {
  if (!row.gene) return null;
  const best = diseaseOf(row);
  const others = row.diseases.filter((disease) => disease !== best);
  const describe = (disease) => [" ", diseaseLink(disease), disease.modes && ` · ${disease.modes}`];
  const matches = row.finding?.matches?.map(({ term, kind, through }) =>
    item(span(`match ${kind}`), span(kind === "none" ? "muted" : "", term), " ",
      span("muted verdict", MATCH_WORDS[kind], through && ` through ${through}`)));
  const more = others.length - OTHER_DISEASES_SHOWN;
  return block([html("i", {}, row.gene), " and disease"],
    row.diseases.length === 0 && html("p", {}, "HPO has no disease for this gene."),
    best && html("p", {}, html("b", {}, best.name), describe(best)),
    row.finding?.panelModes && html("p", {}, `The panel gives it as ${row.finding.panelModes}.`),
    matches && html("ul", { class: "matches" }, matches),
    others.slice(0, OTHER_DISEASES_SHOWN).map((disease) => caption(best && "Also: ", disease.name, describe(disease))),
    more > 0 && caption(`And ${whole(more)} more.`));
}

function evidenceBlock(row) {
  const predictors = Object.keys(row.predictors ?? {}).map((name) => `${name} ${predictorScore(row, name)}${disagrees(row, name) ? " (disagrees)" : ""}`);
  const junction = isGiven(row.nmdDistance) && `; the stop is ${whole(Math.abs(row.nmdDistance))} bp ${row.nmdDistance < 0 ? "past" : "before"} the last junction`;
  const remarks = [
    ...(row.evidence ?? []).map((evidence) => item(evidenceChip(evidence), " ", evidence.text, evidence.label.includes("PVS1") && [" ", row.gate?.text])),
    row.unscored && item(chip("unscored", "not scored"), " ", row.unscored),
    row.assumption && item(chip("assumption", "assumed"), " ", row.assumption),
    failsFilter(row) && item(chip("failed", "FILTER"), " The call failed: ", row.filter),
    ...cautionsOf(row).map(({ label, text }) => item(chip("caution", label), " ", text)),
  ];
  return block("Evidence and cautions", html("ul", {}, remarks), factList([
    { title: "ClinVar", value: row.clinvar && [clinvarText(row.clinvar), row.clinvar.review && small(row.clinvar.review)] },
    { title: "Frequency", value: isGiven(row.frequency) && frequencyWithSource(row) },
    { title: "NMD", value: row.nmd && [NMD_WORDS[row.nmd], junction] },
    { title: "Other predictors", value: predictors.join(", ") },
    { title: "Other annotation", value: row.otherTool },
    ...settings.columns.map((title, place) => ({ title, value: row.columns?.[place] })),
    { title: "Position", value: [shortened(locusOf(row), 200), row.isStructural && ` (${extentOf(row)})`] },
    { title: "ID", value: row.id },
  ]));
}

function listBlock(row) {
  return row.cells && block(`Line ${whole(row.line)} of your list`, factList(settings.listColumns.map((title, place) => ({ title, value: row.cells[place] }))));
}

function scoreBlock({ finding }, view) {
  if (!finding) return null;
  const lines = (finding.parts ?? []).map(({ wording, points }) => {
    const { label, text } = view.wordings[wording];
    return tableRow(points < 0 ? "down" : "up", signed(points), [html("b", {}, label), " ", span("muted", text)]);
  });
  return block(`Why it scores ${fixed(finding.score)}`, plainTable("parts", null, lines));
}

function pairSentence({ finding }, view) {
  const partners = finding.partners.map((number) => titleOf(view.rows[number])).join(", ");
  return html("p", {}, `It ${finding.firm?.includes("compound het") ? "is" : "may be"} in trans with ${partners}.`);
}

function familyBlock(row, view) {
  const calls = [...new Set([...familyCallsOf(row, view.members), ...callsOf(row)])];
  if (!calls.length) return null;
  const hasQuality = calls.some((call) => isGiven(call.quality));
  const callLines = calls.map((call) => {
    const member = view.members.find(({ sample }) => sample === call.sample);
    const copyNumber = isGiven(call.copyNumber) && ` CN ${call.copyNumber}`;
    return tableRow(null,
      [span("wraps", call.sample), " ", member && span("muted", [member.role !== call.sample && member.role, member.status].filter(Boolean).join(", "))],
      [genotypeMark(call), " ", span("muted", call.genotype, copyNumber)], readsOf(call), hasQuality && call.quality);
  });
  const modeLines = row.finding?.modes?.map(({ wording, fit, reasons }) => {
    const { label, text: verdict } = view.wordings[wording];
    const why = reasons.map((number) => view.wordings[number].text).join(" ");
    return tableRow(null, label, fit < 0.01 ? "<0.01" : fixed(fit, 2), [html("b", {}, verdict, why && ": "), span("muted", why)]);
  });
  return block("Calls and inheritance",
    plainTable("calls", ["Sample", "Genotype", "Reads", hasQuality && "GQ"], callLines),
    row.finding?.partners && pairSentence(row, view),
    modeLines && plainTable("modes", ["Mode", "Fit", "The family's calls"], modeLines));
}

function isoformBlock({ isoforms }, view) {
  if (!isoforms) return null;
  const scores = settings.scores.filter(({ name }) => isoforms.some((isoform) => isGiven(isoform.scores[name])));
  const hasNotes = isoforms.some(({ status, nmd }) => status || nmd);
  const lines = isoforms.map((isoform) => {
    const { refseq, roles, isCounted } = view.transcripts[isoform.transcript];
    const values = scores.map(({ name, digits }) => (isGiven(isoform.scores[name]) ? span("value", fixed(isoform.scores[name], digits)) : ""));
    return tableRow(isCounted ? null : "muted",
      [isoform.transcript, small([refseq, roles].filter(Boolean).join(", "))],
      span("wraps", isoform.protein || isoform.consequence), span("wraps", shortened(isoform.dna, 60)), ...values,
      hasNotes && [isoform.status, isoform.nmd && small(`NMD ${NMD_WORDS[isoform.nmd]}`)]);
  });
  const titles = ["Transcript", "Protein", "DNA", ...scores.map(({ title }) => title), hasNotes && "Note"];
  return block(`Isoforms (${isoforms.length})`, plainTable("isoforms", titles, lines));
}

function drawingBlocks(row, { exons, heatMap, missing } = {}) {
  const marks = heatMap?.clinvar.length > 0 && " In ClinVar, ▲ is pathogenic and ○ benign.";
  return [
    heatMap && block("The protein around the variant", drawHeatMap(heatMap),
      caption(`Every substitution by ${settings.model}; darker is more damaging. Dots are the reference residues, and the frame is this variant.`, marks)),
    exons && block(`Exons of ${row.scoredOn ?? row.transcript}`, drawExons(exons), caption(exons.caption, " Untranslated ends are not to scale.")),
    missing && block(exons ? "No heat map" : "No drawings", caption(missing)),
  ];
}

async function detailsPanel(row, view) {
  if (row.problem) return line("panel", listBlock(row));
  const drawings = await part("drawings");
  return line("panel",
    line("actions", linksOf(row), copyButton(row, view)),
    line("halves",
      line("", diseaseBlock(row), evidenceBlock(row), listBlock(row)),
      line("", scoreBlock(row, view), familyBlock(row, view))),
    isoformBlock(row, view),
    line("halves", drawingBlocks(row, drawings[row.number])));
}
