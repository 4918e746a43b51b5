// The columns of each list: a title, what it sorts by, and its cell.

const CARRIERS_SHOWN = 3;
const RANGE_WORTH_SHOWING = 1;
const NMD_WORDS = { trigger: "expected", escape: "escapes", uncertain: "uncertain" };
const predicts = (field) => settings.predictions.includes(field);
const failsFilter = (row) => Boolean(row.filter) && row.filter !== "PASS";

/** The sample chosen in the toolbar, or null. */
function chosenSample() {
  const { value } = document.getElementById("sample");
  return value === "" ? null : Number(value);
}

function callsOf(row) {
  return (row.calls ?? []).map(([sample, carries, zygosity, genotype, depth, altReads, quality]) => ({
    sample, carries, zygosity, genotype, depth, altReads, quality,
  }));
}

const carriersOf = (row, sample) =>
  callsOf(row).filter((call) => call.carries && (sample === null || call.sample === sample));

function readsOf(call) {
  if (!isGiven(call.depth)) return "";
  return isGiven(call.altReads) ? `${call.altReads} of ${call.depth} reads` : `depth ${call.depth}`;
}

function genotypeCell(row) {
  const sample = chosenSample();
  const carriers = carriersOf(row, sample);
  const named = settings.samples.length > 1 && sample === null;
  const lines = carriers.slice(0, CARRIERS_SHOWN).map((call) =>
    html("div", { class: "call" },
      named && span("muted", shortened(settings.samples[call.sample], 16), " "),
      html("b", {}, call.zygosity), " ", span("muted", readsOf(call))),
  );
  const others = carriers.length - lines.length;
  return [lines, others > 0 && small(`and ${whole(others)} more`)];
}

/** A second hit in a recessive gene may be far down, or in another list. */
function geneCell(row) {
  const others = rowsInGene.get(row.gene) - 1;
  const link = others > 0 && button(`+${whole(others)} more`, () => showGene(row.gene));
  if (link) link.title = `Show every row of ${row.gene}`;
  return [html("i", {}, row.gene), link && small(link)];
}

function frequencyText(frequency) {
  if (frequency === 0) return "0";
  return frequency < 0.0001 ? frequency.toExponential(1) : frequency.toPrecision(2);
}

function evidenceCell(row) {
  if (!row.evidence) return "";
  const strength = Math.abs(row.points ?? 0) > 1 ? " strong" : "";
  const side = row.points > 0 || row.nmd === "trigger" ? "against" : row.points < 0 ? "benign" : "plain";
  return span(`chip ${side}${strength}`, row.evidence);
}

function rangeCell(row) {
  if (!isGiven(row.llrMin) || row.llrMax - row.llrMin < RANGE_WORTH_SHOWING) return "";
  return small(`${fixed(row.llrMin)} to ${fixed(row.llrMax)}`);
}

const stopCell = (row) => (row.nmd === "trigger" ? span("muted stop-aside", `(${fixed(row.stop)})`) : llrMeter(row.stop));

const sideOf = (distance) => `${whole(Math.abs(distance))} bp ${distance < 0 ? "past" : "before"}`;

function nmdCell(row) {
  if (!row.nmd) return span("muted", "no call");
  const noJunction = settings.nmdRule === "coding" ? "no coding junction" : "no junction";
  const place = isGiven(row.nmdDistance) ? `${sideOf(row.nmdDistance)} junction` : row.dna && noJunction;
  return [html("b", {}, NMD_WORDS[row.nmd] ?? row.nmd), small(place)];
}

/** For lists that mix kinds of change, the score says which it is. */
function labelledScore(row) {
  if (isGiven(row.llr)) return [llrMeter(row.llr), small("LLR")];
  if (isGiven(row.indel)) return [span("value", fixed(row.indel)), small("indel score")];
  return [stopCell(row), small("stop score")];
}

/** A column of one of the row's values. `descending` starts with the highest. */
function column(title, key, cell, more = {}) {
  return { title, value: (row) => row[key], cell: (row) => (isGiven(row[key]) ? cell(row) : span("muted", "–")), ...more };
}

const LEADING = [
  column("#", "rank", (row) => html("button", { type: "button", class: "opener" }, row.rank), { class: "rank" }),
  column("Gene", "gene", geneCell, { class: "gene" }),
  {
    title: "Variant",
    class: "variant",
    value: (row) => row.variant,
    cell: (row) => [
      html("b", {}, shortened(row.protein ?? row.dna ?? row.variant, 30)),
      row.dna && [" ", span("locus", shortened(row.variant, 26))],
      small(row.transcript, row.dna && [":", span("dna", shortened(row.dna, 20))]),
    ],
  },
  settings.samples.length && {
    title: "Genotype",
    class: "genotype",
    value: (row) => carriersOf(row, chosenSample())[0]?.zygosity,
    cell: genotypeCell,
    descending: true,
  },
  settings.hasFrequency &&
    column("Frequency", "frequency", (row) => [
      frequencyText(row.frequency),
      row.frequency > settings.common && small("common"),
    ], { class: "frequency" }),
  settings.hasClinvar &&
    column("ClinVar", "clinvar", (row) => span(row.calledPathogenic ? "called" : "", shortened(row.clinvar, 60)), {
      class: "clinvar",
      descending: true,
    }),
];

const CAUTIONS = {
  title: "Cautions",
  class: "cautions",
  value: (row) => (failsFilter(row) ? "FILTER" : row.cautions?.[0]),
  cell: (row) => [
    failsFilter(row) && span("chip failed", `FILTER ${shortened(row.filter, 13)}`),
    (row.cautions ?? [])
      .filter((label) => label !== "other isoform" || row.list !== "other_isoform")
      .map((label) => span(label === "splice site" ? "chip against" : "chip caution", label)),
  ],
};
const CONSEQUENCE = column("Change", "consequence", (row) => [row.consequence, row.nmd && small(`NMD ${NMD_WORDS[row.nmd]}`)]);
const PATHOGENICITY = column("Pathogenicity", "path", (row) => meter(fixed(row.path, 2), row.path), { descending: true });
const STABILITY = predicts("DDG") && column("ΔΔG", "ddg", (row) => fixed(row.ddg), { class: "number" });
const EVIDENCE = { title: "Suggests", value: (row) => row.points ?? row.evidence, cell: evidenceCell, descending: true };

const SCORE_COLUMNS = {
  missense: [
    column("LLR", "llr", (row) => [llrMeter(row.llr), rangeCell(row)]),
    predicts("PATH") && PATHOGENICITY,
    STABILITY,
    predicts("POINTS") && EVIDENCE,
  ],
  indel: [
    CONSEQUENCE,
    column("Indel score", "indel", (row) => fixed(row.indel), { class: "number" }),
    predicts("INDEL_PATH") && PATHOGENICITY,
    STABILITY,
  ],
  stop: [
    { title: "NMD", value: (row) => NMD_WORDS[row.nmd], cell: nmdCell, class: "nmd" },
    column("Protein lost", "lost", (row) => meter(percent(row.lost), row.lost), { descending: true }),
    column("Stop score", "stop", stopCell),
    EVIDENCE,
  ],
  other_isoform: [CONSEQUENCE, { title: "Score on that isoform", cell: labelledScore }],
  unscored: [CONSEQUENCE, column("Why", "reason", (row) => row.reason, { class: "reason" })],
};

const columnsOf = (list) => [...LEADING, ...SCORE_COLUMNS[list], CAUTIONS].filter(Boolean);
