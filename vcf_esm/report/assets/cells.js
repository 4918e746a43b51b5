// What a row shows in the tables. `row.finding` is what holds for the chosen proband, if they carry it.

const CARRIERS_SHOWN = 3;
const NMD_WORDS = { trigger: "expected", escape: "escapes", uncertain: "uncertain" };
const DIRECTION_WORDS = { pathogenic: "▲ toward pathogenic", benign: "▼ toward benign", neither: "neither way" };
const SHORT_NAMES = new Map(shortNames(settings.samples).map((name, place) => [settings.samples[place], name]));

const failsFilter = (row) => Boolean(row.filter) && row.filter !== "PASS";
const locusOf = (row) => [row.contig, row.position, row.ref, row.alt].join("-");
const extentOf = (row) => `${row.contig}:${whole(row.start)}-${whole(row.end)}`;
const titleOf = (row) => (row.isCopyNumber && row.exons) || row.title;
const transcriptOf = (row) => row.transcriptFacts?.refseq || row.transcript;
const evidencePoints = (row) => row.evidence?.reduce((sum, each) => sum + each.points, 0);
const diseaseOf = (row) => row.diseases.find(({ id }) => id === row.finding?.disease);
const carriersOf = (row) => (row.calls ?? []).filter((call) => call.carries);

/** Gives each sample's call, as the proband's family reads it if they carry the variant. */
function callsOf(row) {
  const calls = new Map();
  for (const call of [...(row.finding?.calls ?? []), ...(row.calls ?? [])]) {
    if (!calls.has(call.sample)) calls.set(call.sample, call);
  }
  return [...calls.values()];
}

const callOf = (row, sample) => callsOf(row).find((call) => call.sample === sample);
const familyCallsOf = (row, members) => members.map(({ sample }) => callOf(row, sample)).filter(Boolean);

function readsOf(call) {
  if (!isGiven(call.depth)) return "";
  return isGiven(call.altReads) ? `${call.altReads}/${call.depth}` : `DP ${call.depth}`;
}

function zygosityOf(call) {
  if (call.carries && isGiven(call.heteroplasmy)) return `${(100 * call.heteroplasmy).toFixed(call.heteroplasmy < 0.095 ? 1 : 0)}%`;
  return call.zygosity === "not carried" ? "absent" : call.zygosity;
}

/** Shows a genotype. A filled, half or empty circle gives the copies at a glance. */
function genotypeMark(call) {
  let copies = call.zygosity === "not carried" ? "none" : "unknown";
  if (call.carries) copies = ["hom", "hemi"].includes(call.zygosity) ? "all" : "some";
  return span(`copies ${copies}`, zygosityOf(call));
}

function memberCell(row, sample) {
  const call = callOf(row, sample);
  return call && [genotypeMark(call), small(readsOf(call))];
}

function callLine(name, call) {
  return line("call", genotypeMark(call), " ", html("span", { class: "who", title: `${call.sample} ${readsOf(call)}` }, name));
}

function carriersCell(row) {
  const carriers = carriersOf(row);
  const others = carriers.length - CARRIERS_SHOWN;
  return [
    carriers.slice(0, CARRIERS_SHOWN).map((call) => callLine(SHORT_NAMES.get(call.sample), call)),
    others > 0 && small(`and ${whole(others)} more`),
  ];
}

function inheritanceCell({ finding }) {
  if (!finding) return null;
  const hasLabel = finding.firm || finding.possible || finding.isCarrier;
  return [
    finding.modes && !hasLabel && small("no mode fits"),
    finding.firm?.map((label) => chip("model", label)),
    finding.isCarrier && chip("plain carrier", "carrier"),
    finding.possible?.map((label) => chip("model open", `${label}?`)),
    finding.origin && small(`from ${finding.origin}`),
  ];
}

/** Counts the patient's terms that the disease has, with a mark for each. */
function matchSummary(matches) {
  const matching = matches.filter(({ kind }) => kind !== "none").length;
  const marks = matches.length <= 8 && matches.map(({ kind, term }) => html("span", { class: `match ${kind}`, title: term }));
  return html("small", { class: "terms" }, marks, `${matching} of ${counted(matches.length, "term")}`);
}

function diseaseCell(row) {
  if (!row.gene) return null;
  const disease = diseaseOf(row) ?? row.diseases[0];
  const panel = row.finding?.panelModes && small(`panel: ${row.finding.panelModes}`);
  if (!disease) return [small("no known disease"), panel];
  const matches = row.finding?.matches;
  // With no phenotype, nothing favours this disease over the gene's others.
  const others = !matches && row.diseases.length > 1 && small(`one of ${row.diseases.length} known diseases`);
  return [line("disease", shortened(disease.name, 100)), small(disease.modes), others, panel, matches && matchSummary(matches)];
}

function variantCell(row) {
  if (row.problem) return [chip("failed", "no answer"), line("problem", row.problem)];
  const title = titleOf(row);
  let name = row.dna ?? (row.isStructural ? extentOf(row) : locusOf(row));
  if (name === title) name = "";
  const transcript = transcriptOf(row);
  return [
    html("b", { class: "title", title: title.length > 20 ? shortened(title, 200) : null }, inParts(shortened(title, 40))),
    small(transcript && span("name", transcript, name && ":"), name && span("name dna", inParts(shortened(name, 40)))),
    row.matchedIsoform && line("matched", `Matches ${isoformName(row.matchedIsoform)}, another isoform`),
  ];
}

const isoformName = ({ transcript, dna, protein }) => [transcript, shortened(dna, 40), shortened(protein, 40)].filter(Boolean).join(" ");

function effectPhrases(row) {
  return [
    row.consequence,
    !row.isCopyNumber && row.exons,
    row.nmd && `NMD ${NMD_WORDS[row.nmd]}`,
    row.lost > 0 && `${percent(row.lost)} lost`,
  ].filter(Boolean);
}

function effectCell(row) {
  if (row.problem) return null;
  const phrases = effectPhrases(row).join(", ");
  return line("effect", phrases, row.scoredOn && ` in ${row.scoredOn}`, row.assumption && [" ", chip("assumption", "assumed")]);
}

/** Another carrier's weak call says nothing against the proband's. */
const cautionsOf = (row) => (row.finding ? row.finding.cautions : row.cautions);

/** Those that a label of inheritance already gives are left to the open row. */
function cautionsCell(row) {
  const labels = new Set(cautionsOf(row).map(({ label }) => label));
  labels.delete("carrier");
  for (const label of row.finding?.possible ?? []) labels.delete(`possible ${label}`);
  return [
    failsFilter(row) && chip("failed", `FILTER ${shortened(row.filter, 24)}`),
    [...labels].map((label) => chip("caution", label)),
  ];
}

function evidenceChip({ label, points }) {
  let side = "plain";
  if (points !== 0) side = points > 0 ? "pathogenic" : "benign";
  return chip(Math.abs(points) > 1 ? `${side} strong` : side, label === "neither" ? "no PP3 or BP4" : label);
}

function evidenceCell(row) {
  const direction = row.finding?.direction;
  return [
    direction && line(`direction ${direction}`, DIRECTION_WORDS[direction]),
    row.evidence?.map((evidence) => [evidenceChip(evidence), evidence.condition && small(evidence.condition)]),
    row.gate?.pathogenic > 0 && small(`${whole(row.gate.truncating)} of the gene's ${whole(row.gate.pathogenic)} pathogenic truncate`),
  ];
}

const labelled = (label, value, className = "") => line(`pair ${className}`, span("muted", label), " ", span("value", value));

/** Finds a row's score of one sort: the model's own, or the probability that a head gives. */
function scoreOf(row, isProbability) {
  const isOfSort = (score) => (isProbability ? score.isProbability : !score.isTrained);
  const score = settings.scores.find((each) => isOfSort(each) && isGiven(row.scores?.[each.name]));
  return score && { ...score, value: row.scores[score.name] };
}

function probabilityCell(row) {
  const score = scoreOf(row, true);
  return score && labelled("ESM", fixed(score.value, score.digits));
}

/** An empty cell would pass for a score that suggests nothing, so a missing one is said. */
function modelScoreCell(row) {
  if (row.unscored) return chip("unscored", "not scored");
  const score = scoreOf(row, false);
  if (!score) return null;
  const text = fixed(score.value, score.digits);
  // The stop score means little where the mRNA decays.
  return labelled(score.short, row.nmd === "trigger" ? `(${text})` : text);
}

/** SpliceAI judges splicing and not the residue, so only its high scores can speak against ours. */
function disagrees(row, name) {
  const ours = row.evidence?.find(({ label }) => /^(PP3|BP4)/.test(label));
  const { isDamaging } = row.predictors[name];
  return Boolean(ours) && isDamaging !== ours.points > 0 && (isDamaging || name !== "SpliceAI");
}

const predictorScore = (row, name) => fixed(row.predictors[name].score, name === "CADD" ? 1 : 2);

function predictorCell(row, name) {
  if (!row.predictors?.[name]) return null;
  const classes = ["predictor", row.predictors[name].isDamaging && "damaging", disagrees(row, name) && "disagrees"];
  return labelled(name, predictorScore(row, name), classes.filter(Boolean).join(" "));
}

function disagreementCell(row) {
  const names = Object.keys(row.predictors ?? {}).filter((name) => disagrees(row, name));
  return names.length > 0 && chip("disagrees", names.length === 1 ? `${names[0]} disagrees` : `${names.length} others disagree`);
}

function frequencyCell(row) {
  if (row.problem) return null;
  if (!isGiven(row.frequency)) return small("no frequency");
  return [labelled("AF", frequencyText(row.frequency), "frequency"), row.homozygotes > 0 && small(counted(row.homozygotes, "homozygote"))];
}

function starsOf({ stars }) {
  if (!isGiven(stars)) return "";
  return stars ? "★".repeat(stars) : "no star";
}

function clinvarCell({ clinvar }) {
  if (!clinvar) return null;
  const words = clinvar.significance === "conflicting" ? "Conflicting" : inParts(shortened(clinvar.words, 60));
  return line("clinvar",
    span("muted", "ClinVar "), span("stars", starsOf(clinvar)),
    line(clinvar.supportsPathogenic ? "called" : "", words),
    clinvar.submissions && small(clinvar.submissions));
}
