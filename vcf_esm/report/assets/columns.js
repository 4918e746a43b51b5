// The tables' columns. A field is one fact of a row, with a title and a value to sort by. A column stacks fields,
// so that a narrow window needs fewer columns, and no cell ever leaves its heading.

const MOST_STACKED = 6;
const MEMBER_COLUMNS = { narrow: 3, wide: 4 };
const CLINVAR_ORDER = ["benign", "likely benign", "unknown", "other", "uncertain", "conflicting", "likely pathogenic", "pathogenic"];
const ZYGOSITY_ORDER = ["not carried", "het", "hemi", "hom"];

/** Sorts a lab's text as a number where it is one. */
function sortValueOf(text) {
  if (!text?.trim()) return null;
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

const RANK = { title: "#", value: (row) => row.finding?.rank, cell: (row) => html("b", {}, row.finding?.rank) };
const SCORE = { title: "Score", value: (row) => row.finding?.score, descending: true, cell: (row) => row.finding && small(fixed(row.finding.score)) };
const GENE = { title: "Gene", value: (row) => row.gene, cell: (row) => html("i", { class: "symbol" }, row.gene) };
const DISEASE = { title: "Disease", value: (row) => (diseaseOf(row) ?? row.diseases[0])?.name, cell: diseaseCell };
const VARIANT = { title: "Variant", value: (row) => row.contig && locusOf(row), cell: variantCell };
const EFFECT = { title: "Effect", value: (row) => row.consequence, cell: effectCell };
const CAUTIONS = { title: "Cautions", value: (row) => textsOf(cautionsCell(row))[0], cell: cautionsCell };
const EVIDENCE = { title: "Evidence", value: evidencePoints, descending: true, cell: evidenceCell };
const PROBABILITY = { title: "ESM", value: (row) => scoreOf(row, true)?.value, descending: true, cell: probabilityCell };
const MODEL_SCORE = { title: "LLR", value: (row) => row.scores?.LLR, cell: modelScoreCell };
const FREQUENCY = { title: "Frequency", value: (row) => (row.problem ? null : row.frequency ?? 0), cell: frequencyCell };
const CLINVAR = { title: "ClinVar", value: (row) => row.clinvar && CLINVAR_ORDER.indexOf(row.clinvar.significance), descending: true, cell: clinvarCell };
const INHERITANCE = { title: "Inheritance", value: (row) => textsOf(inheritanceCell(row))[0], cell: inheritanceCell };
const CARRIERS = { title: "Carriers", value: (row) => carriersOf(row).length, cell: carriersCell };
const DISAGREEMENT = { cell: disagreementCell };
const PREDICTORS = settings.predictors.map((name) => ({
  title: name,
  value: (row) => row.predictors?.[name]?.score,
  descending: true,
  cell: (row) => predictorCell(row, name),
}));

function isPartOfName(cell, row) {
  const text = cell.trim().toLowerCase();
  const parts = [row.gene, contigKey(row.contig), row.contig, row.position, row.ref, row.alt, locusOf(row)];
  const isHgvs = /(^|:)[cgp]\./.test(text) || ACCESSION.test(text);
  return isHgvs || parts.some((each) => String(each).toLowerCase() === text);
}

/** Makes the fields of `--column` and of a lab's own table. */
function inputFields(rows) {
  const field = (title, textOf) => ({
    title,
    key: `input ${title}`,
    value: (row) => sortValueOf(textOf(row)),
    cell: (row) => textOf(row)?.trim() && line("input", span("muted", title), " ", span("text", shortened(textOf(row), 80))),
  });
  // A column that only repeats the variant's name would push the lab's other columns out of sight.
  const sample = rows.slice(0, 50).filter((row) => !row.problem);
  const repeatsName = (place) => sample.filter((row) => isPartOfName(row.cells[place], row)).length > sample.length / 2;
  const places = settings.listColumns.map((_, place) => place);
  return [
    ...places.filter((place) => !repeatsName(place)).map((place) => field(settings.listColumns[place], (row) => row.cells[place])),
    ...settings.columns.map((title, place) => field(title, (row) => row.columns?.[place])),
    ...places.filter(repeatsName).map((place) => ({ ...field(settings.listColumns[place], (row) => row.cells[place]), isName: true })),
  ];
}

function memberColumn({ sample, role, status }) {
  const name = SHORT_NAMES.get(sample);
  const value = (row) => ZYGOSITY_ORDER.indexOf(callOf(row, sample)?.zygosity);
  const field = { title: name, key: `member ${sample}`, value, descending: true, cell: (row) => memberCell(row, sample) };
  const subtitle = [role !== name && small(role), !(role === "proband" && status === "status unknown") && small(status)];
  return { name: "member", title: name, tooltip: sample, subtitle, fields: [field] };
}

/** Lists a large family in one cell, each member with their role and status. */
function familyField(members) {
  const describe = ({ sample, role, status }) => {
    if (role === "proband") return role;
    const isOnlyOne = members.filter((member) => member.role === role).length === 1;
    return isOnlyOne ? `${role}, ${status}` : `${role} ${SHORT_NAMES.get(sample)}, ${status}`;
  };
  const cell = (row) => members.map((member) => {
    const call = callOf(row, member.sample);
    return call && callLine(describe(member), call);
  });
  return { title: "Family", value: (row) => carriersOf(row).length, cell };
}

/** Chooses the columns for a window. With `showsCarriers`, rows name their carriers in place of the family. */
function columnsFor({ rows, members }, isNarrow, showsCarriers) {
  const column = (name, title, ...fields) => ({ name, title, fields: fields.flat().filter(Boolean) });
  const predictions = [rows.some((row) => scoreOf(row, true)) && PROBABILITY, MODEL_SCORE, ...PREDICTORS];
  const population = [settings.hasFrequencies && FREQUENCY, rows.some((row) => row.clinvar) && CLINVAR].filter(Boolean);
  const inputs = inputFields(rows);
  const labNames = inputs.filter((field) => field.isName);
  const further = inputs.filter((field) => !field.isName).slice(0, MOST_STACKED);
  const hasFamily = members.length > 0;
  const room = isNarrow ? MEMBER_COLUMNS.narrow : MEMBER_COLUMNS.wide;

  // A row with no answer has only the lab's words for a name.
  const asListed = { cell: (row) => row.problem && labNames.map((field) => field.cell(row)) };
  const columns = [column("rank", "#", RANK, SCORE), column("gene", "Gene and disease", GENE, DISEASE, asListed)];
  if (isNarrow) {
    columns.push(
      column("variant", "Variant", VARIANT, EFFECT, population, CAUTIONS),
      column("evidence", "Evidence", EVIDENCE, predictions, DISAGREEMENT, hasFamily && further),
    );
  } else {
    columns.push(
      column("variant", "Variant", VARIANT, EFFECT, CAUTIONS),
      column("evidence", "Evidence", EVIDENCE, DISAGREEMENT, hasFamily && further),
      column("predictions", "Predictions", predictions),
    );
    if (population.length) columns.push(column("population", population.map(({ title }) => title).join(", "), population));
  }
  if (showsCarriers) {
    columns.push(column("family", "Carriers", hasFamily && INHERITANCE, CARRIERS));
  } else if (members.length > room) {
    columns.push(column("family", "Family", INHERITANCE, familyField(members)));
  } else if (hasFamily) {
    columns.push(column("inheritance", "Inheritance", INHERITANCE), ...members.map(memberColumn));
  }
  if (!hasFamily && further.length && further.length <= room && !isNarrow) {
    columns.push(...further.map((field) => column("own-input", field.title, field)));
  } else if (!hasFamily && further.length) {
    columns.push(column("inputs", settings.listColumns.length ? "From your list" : "From the VCF", further));
  }
  return columns;
}
