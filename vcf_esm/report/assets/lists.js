// Filtering, sorting and paging the lists. Only the rows on show become elements.

const FIRST_ROWS = 25;
const MORE_ROWS = 200;
const ONE_LETTER = {
  Ala: "A", Cys: "C", Asp: "D", Glu: "E", Phe: "F", Gly: "G", His: "H", Ile: "I", Lys: "K", Leu: "L", Met: "M",
  Asn: "N", Pro: "P", Gln: "Q", Arg: "R", Ser: "S", Thr: "T", Val: "V", Trp: "W", Tyr: "Y", Sec: "U", Ter: "*",
};
const control = (id) => document.getElementById(id);
const collator = new Intl.Collator("en", { numeric: true });
const opened = new Set();
const rowsInGene = new Map();
rows.forEach((row, number) => (row.number = number));
const genes = new Set(rows.map((row) => row.gene?.toLowerCase()));

const lists = Object.keys(SCORE_COLUMNS).map((name) => {
  const all = rows.filter((row) => row.list === name);
  const columns = columnsOf(name);
  return { name, all, columns, section: control(name), matching: all, sortedBy: columns[0], reversed: false, limit: FIRST_ROWS };
});

function searchText(row) {
  const short = row.protein?.replace(/[A-Z][a-z]{2}/g, (name) => ONE_LETTER[name] ?? name);
  const typed = row.variant.replace(/-(\d+)-(\w+)-(\w+)$/, ":$1 $2>$3");
  const words = [row.gene, row.protein, short, row.dna, row.transcript, row.variant, typed, row.id, row.consequence,
    row.clinvar, row.filter, row.evidence, row.reason, NMD_WORDS[row.nmd], ...(row.cautions ?? [])];
  return words.filter(Boolean).join(" ").toLowerCase();
}

/** Several genes mean any of them; every other word must be in the row. */
function rowTest() {
  const words = control("search").value.toLowerCase().split(/[\s,;]+|:(?=[a-z])/).filter(Boolean);
  const wanted = words.filter((word) => genes.has(word));
  const others = words.filter((word) => !genes.has(word));
  const [sample, highest, passedOnly] = [chosenSample(), Number(control("frequency").value), control("passed").checked];
  return (row) =>
    (!wanted.length || wanted.includes(row.gene?.toLowerCase())) &&
    (sample === null || carriersOf(row, sample).length > 0) &&
    !(highest && row.frequency > highest && !row.calledPathogenic) &&
    !(passedOnly && failsFilter(row)) &&
    others.every((word) => (row.searchText ??= searchText(row)).includes(word));
}

/** Rows without a value come last in either direction. */
function sorted(list) {
  const sign = Boolean(list.sortedBy.descending) === list.reversed ? 1 : -1;
  const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
  return list.matching
    .map((row) => [list.sortedBy.value(row), row])
    .sort(([a], [b]) => (isGiven(a) && isGiven(b) ? sign * compare(a, b) : isGiven(b) - isGiven(a)))
    .map(([, row]) => row);
}

function headCell(list, column) {
  if (!column.value) return html("th", { scope: "col", class: column.class }, column.title);
  const ascends = Boolean(column.descending) === list.reversed;
  const order = column === list.sortedBy ? (ascends ? "ascending" : "descending") : null;
  return html("th", { scope: "col", class: column.class, "aria-sort": order }, button(column.title, () => {
    list.reversed = column === list.sortedBy && !list.reversed;
    list.sortedBy = column;
    draw(list);
    list.section.querySelector("[aria-sort] button").focus();
  }));
}

function rowElements(list, row) {
  const line = html("tr", { class: row.superseded ? "row superseded" : "row" }, list.columns.map((column) => html("td", { class: column.class }, column.cell(row))));
  const panel = () => html("tr", { class: "details" }, html("td", { colspan: list.columns.length }, detailsPanel(row)));
  const mark = () => {
    line.classList.toggle("open", opened.has(row));
    line.querySelector(".opener").setAttribute("aria-expanded", opened.has(row));
  };
  line.addEventListener("click", (event) => {
    if (event.target.closest(".gene button")) return;
    // Selecting an HGVS name to copy it must not open the row.
    const selection = getSelection();
    if (!event.target.closest("button") && !selection.isCollapsed && line.contains(selection.anchorNode)) return;
    if (opened.delete(row)) line.nextElementSibling.remove();
    else {
      opened.add(row);
      line.after(panel());
    }
    mark();
  });
  mark();
  return opened.has(row) ? [line, panel()] : [line];
}

function draw(list, limit = list.limit) {
  const { section, matching, all } = list;
  const shown = sorted(list).slice(0, limit);
  section.classList.toggle("empty", !matching.length);
  section.querySelector("thead").replaceChildren(html("tr", {}, list.columns.map((column) => headCell(list, column))));
  section.querySelector("tbody").replaceWith(html("tbody", {}, shown.map((row) => rowElements(list, row))));
  for (const count of document.querySelectorAll(`[data-count="${list.name}"]`)) {
    count.textContent = matching.length < all.length ? `${whole(matching.length)} of ${whole(all.length)}` : whole(all.length);
  }
  const rest = matching.length - shown.length;
  const show = (count) => () => {
    list.limit += count;
    draw(list);
  };
  section.querySelector(".more").replaceChildren(span("", rest > 0 && [
    `The first ${whole(shown.length)} of ${whole(matching.length)}. `,
    rest > MORE_ROWS && button(`Show ${MORE_ROWS} more`, show(MORE_ROWS)),
    button("Show all", show(rest)),
  ]));
}

function applyFilters() {
  const test = rowTest();
  rowsInGene.clear();
  for (const list of lists) {
    list.matching = list.all.filter(test);
    list.limit = FIRST_ROWS;
    for (const { gene } of list.matching) rowsInGene.set(gene, (rowsInGene.get(gene) ?? 0) + 1);
  }
  for (const list of lists) draw(list);
  const hidden = rows.length - lists.reduce((sum, list) => sum + list.matching.length, 0);
  const active = [
    control("search").value.trim() && `search “${control("search").value.trim()}”`,
    chosenSample() !== null && `sample ${settings.samples[chosenSample()]}`,
    control("frequency").value && `frequency up to ${control("frequency").value}`,
    control("passed").checked && "FILTER passed",
  ].filter(Boolean);
  control("hidden-rows").hidden = !hidden;
  control("hidden-rows").firstChild.textContent = `${whole(hidden)} of ${whole(rows.length)} rows are hidden. Shown: ${active.join("; ")}.`;
}

function showGene(gene) {
  control("search").value = gene;
  applyFilters();
  scrollTo(0, 0);
}

function clearFilters() {
  for (const id of ["search", "sample", "frequency"]) control(id).value = "";
  control("passed").checked = false;
  applyFilters();
}

for (const id of ["search", "sample", "frequency", "passed"]) control(id).addEventListener("input", applyFilters);
control("hidden-rows").querySelector("button").addEventListener("click", clearFilters);
control("print").addEventListener("click", () => print());
// Paper has no button for more rows.
addEventListener("beforeprint", () => lists.forEach((list) => draw(list, Infinity)));
addEventListener("afterprint", () => lists.forEach((list) => draw(list)));
applyFilters();
