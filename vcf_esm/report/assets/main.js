// Puts the page together: reads the data, follows the choice of proband, and answers the search.

const NARROW = matchMedia("screen and (max-width: 1179px)");
const isNarrow = () => NARROW.matches && !page.isPrinting;
const NO_SHORTLIST = { proband: "", members: [], terms: [], genes: [], wordings: [] };

/** The chosen proband's view of the rows, and the tables that show it. */
const page = { view: null, shortlists: [], allRows: null, search: null, typed: "", isPrinting: false };

/** Reads the rows, and fills in what they share. */
async function readRows() {
  const { rows, transcripts, diseases, wordings } = await part("rows");
  const diseasesByGene = new Map(Object.entries(diseases));
  rows.forEach((row, number) => {
    row.number = number;
    row.transcriptFacts = transcripts[row.transcript];
    row.diseases = diseasesByGene.get(row.gene) ?? [];
    row.cautions = (row.cautions ?? []).map((wording) => wordings[wording]);
    for (const evidence of row.evidence ?? []) Object.assign(evidence, wordings[evidence.wording]);
  });
  return { rows, transcripts };
}

/** Gives each row the proband's finding, and its place in the order of their shortlist. */
function viewOf(shortlist, { rows, transcripts }) {
  for (const row of rows) Object.assign(row, { finding: null, order: rows.length + row.number });
  let order = 0;
  const genes = shortlist.genes.map(({ rank, panelModes, findings }) => findings.map((finding) => {
    const row = rows[finding.row];
    const cautions = (finding.cautions ?? []).map((wording) => shortlist.wordings[wording]);
    row.finding = { ...finding, rank, panelModes, cautions, matches: shortlist.matches[finding.disease] };
    row.order = order++;
    return row;
  }));
  return { ...shortlist, rows, transcripts, genes };
}

function shortlistsOfList(view) {
  const toward = (direction, rows) => ({
    id: direction,
    short: `Toward ${direction}`,
    title: `Most evidence toward ${direction}`,
    lead: `The model, PVS1, ClinVar and the frequency together give these a point or more toward ${direction}. The strongest come first.`,
    genes: rows
      .filter(({ finding }) => finding.direction === direction)
      .sort((a, b) => Math.abs(b.finding.ownEvidence) - Math.abs(a.finding.ownEvidence))
      .map((row) => [row]),
    pageSize: 10,
    noun: "Variants",
  });
  return [toward("pathogenic", view.genes.flat()), toward("benign", view.genes.flat().reverse())];
}

function shortlistsOfProband(view) {
  if (!view.title) return [];
  const lead = `The likeliest diagnosis comes first. Click a row for its evidence. ${view.basis}`;
  const shortlists = [{ id: "shortlist", short: "Shortlist", title: view.title, lead, genes: view.genes, pageSize: 10 }];
  const newGenes = view.genes.filter(([best]) => best.gene && !best.diseases.length);
  if (newGenes.length) {
    const why = "HPO has no disease for these genes, so they rank low in the shortlist whatever their variants.";
    shortlists.push({ id: "new-genes", short: "No known disease", title: "Best genes with no known disease", lead: why, genes: newGenes, pageSize: 5 });
  }
  return shortlists;
}

/** Describes the case at the top of the page: who was sequenced, and with which phenotype. */
function caseFacts({ members, terms, checks, rows }) {
  const fact = (title, ...content) => line("", html("dt", {}, title), html("dd", {}, content));
  if (settings.listColumns.length) {
    const count = (test) => whole(rows.filter(test).length);
    return [
      fact("Toward pathogenic", count((row) => row.finding?.direction === "pathogenic")),
      fact("Toward benign", count((row) => row.finding?.direction === "benign")),
      fact("Neither way", count((row) => row.finding?.direction === "neither")),
      rows.some((row) => row.problem) && fact("No answer", button(count((row) => row.problem), () => searchFor("no answer"), { class: "more" })),
    ];
  }
  const person = ({ sample, role, sex, status }) => {
    const facts = role === "proband" ? [role, sex ?? "sex unknown", status] : [role !== sample && role, status];
    return span("person", sample, " ", span("muted", facts.filter(Boolean).join(", ")));
  };
  const term = ({ id, name }) => html("span", { class: "chip term", title: id }, name);
  return [
    members.length > 0 && fact(members.length > 1 ? "Family" : "Sample", members.map(person)),
    checks && fact("Sample checks", html("a", { href: "#audit" }, checks)),
    terms.length > 0 && line("phenotype", html("dt", {}, "Phenotype"), html("dd", {}, terms.map(term))),
  ];
}

function drawContents(shortlists) {
  // A search hides the shortlists, so going to one ends it.
  const entry = ({ id, short }) => html("a", { href: `#${id}`, onclick: () => id !== "audit" && search("") }, short);
  const fixedEntries = [{ id: "all", short: "All variants" }, { id: "audit", short: "Audit trail" }];
  replaceContent(byId("contents"), [...shortlists, ...fixedEntries].map(entry));
}

function drawTables() {
  for (const shortlist of page.shortlists) shortlist.draw();
  page.allRows?.draw(page.isPrinting);
}

async function chooseProband(rowData) {
  const chosen = byId("proband").value;
  const shortlist = chosen ? await part(`shortlist-${chosen}`) : NO_SHORTLIST;
  const shared = await rowData;
  if (chosen !== byId("proband").value) return;
  const view = viewOf(shortlist, shared);
  const shortlists = settings.listColumns.length ? shortlistsOfList(view) : shortlistsOfProband(view);
  Object.assign(page, { view, search: null, typed: "", allRows: new AllRows(byId("all"), view) });
  page.shortlists = shortlists.map((each) => new Shortlist(view, each));
  replaceContent(byId("case"), caseFacts(view));
  replaceContent(byId("shortlists"), page.shortlists.map(({ section }) => section));
  drawContents(shortlists);
  drawTables();
  search(byId("search").value);
}

/** Indexes what each row shows in any table, and the names that it has without showing them. */
function newSearch(view) {
  const fields = new Set([...columnsFor(view, false, true), ...columnsFor(view, false, false)].flatMap((column) => column.fields));
  if (view.members.length > MEMBER_COLUMNS.narrow) fields.add(familyField(view.members));
  const textsOfRow = (row) => [
    ...textsOf([...fields].map((field) => field.cell(row))),
    ...carriersOf(row).map((call) => call.sample),
    ...(row.cells ?? []),
    ...(row.columns ?? []),
    row.contig && `${locusOf(row)} ${row.position} chr${contigKey(row.contig)}`,
    row.id, row.filter, row.finding?.disease, row.unscored && "unscored",
  ];
  const namesOf = ({ transcript, dna, protein }) => [transcript, view.transcripts[transcript]?.otherNames, dna, protein];
  for (const row of view.rows) row.matchedIsoform = null;
  return new Search(view.rows, textsOfRow, namesOf);
}

function search(text) {
  if (byId("search").value !== text) byId("search").value = text;
  const typed = text.trim();
  if (!page.view || typed === page.typed) return;
  page.typed = typed;
  page.search ??= newSearch(page.view);
  const { hits, absent } = typed ? page.search.find(typed) : { hits: new Map(), absent: [] };
  for (const row of page.view.rows) row.matchedIsoform = hits.get(row);
  let status = "";
  if (typed) status = hits.size ? `Rows with “${typed}”.` : `No row has “${typed}”.`;
  if (hits.size && absent.length) status += ` No row has ${absent.join(", ").toUpperCase()}, so the search ignores that.`;
  page.allRows.show(typed ? [...hits.keys()] : page.view.rows, status);
  page.allRows.draw();
  byId("shortlists").hidden = Boolean(typed);
  // Bring the hits into view, however far down the reader was.
  const top = document.querySelector("header").offsetHeight;
  if (scrollY > top || (typed && top > innerHeight / 2)) scrollTo(0, top);
}

function searchFor(text) {
  search(text);
  byId("search").focus({ preventScroll: true });
}

function setPrinting(isPrinting) {
  page.isPrinting = isPrinting;
  drawTables();
}

const rowData = readRows();
byId("search").addEventListener("input", ({ target }) => search(target.value));
byId("proband").addEventListener("input", () => chooseProband(rowData));
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  byId("search").focus({ preventScroll: true });
  byId("search").select();
});
NARROW.addEventListener("change", drawTables);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
chooseProband(rowData);
