// The two kinds of table: a shortlist of genes, and all rows. Only one page of either is ever made into elements.

const ROWS_ON_PAGE = 100;
const MOST_ROWS_PRINTED = 500;
const collator = new Intl.Collator("en", { numeric: true });

class Table {
  constructor(section, view, pageSize) {
    Object.assign(this, { section, view, pageSize });
    this.first = 0;
    /** The panel of each open row. */
    this.panels = new Map();
  }

  /** Makes a row's line and, if it is open, its panel. The columns named in `blank` are left empty. */
  rowElements(row, blank = [], extra = {}) {
    const opener = html("button", { type: "button", class: "opener", "aria-label": `Details of ${row.gene ?? ""} ${row.title ?? "this row"}` });
    const cells = this.columns.map(({ name, fields }) =>
      html("td", { class: name }, name === "rank" && opener, !blank.includes(name) && fields.map((field) => field.cell(row)), extra[name]));
    const element = createElement(html("tr", { class: row.isSuperseded ? "row superseded" : "row" }, cells));
    element.addEventListener("click", (event) => {
      // Selecting a name to copy it must not open the row.
      const isSelecting = !getSelection().isCollapsed && element.contains(getSelection().anchorNode);
      if (event.target.closest(".opener") || !(isSelecting || event.target.closest("button"))) this.toggle(row, element);
    });
    this.markOpen(row, element);
    this.panels.get(row)?.firstChild.setAttribute("colspan", this.columns.length);
    return [element, this.panels.get(row)];
  }

  markOpen(row, element) {
    element.classList.toggle("open", this.panels.has(row));
    element.querySelector(".opener").setAttribute("aria-expanded", this.panels.has(row));
  }

  async toggle(row, element) {
    this.panels.get(row)?.remove();
    if (this.panels.delete(row)) return this.markOpen(row, element);
    const panel = createElement(html("tr", { class: "details" }, html("td", { colspan: this.columns.length })));
    this.panels.set(row, panel);
    element.after(panel);
    this.markOpen(row, element);
    append(panel.firstChild, await detailsPanel(row, this.view));
  }

  /** Makes the table. On paper, its head says on every page what it holds and in which order. */
  table(description, bodies) {
    const running = html("th", { colspan: this.columns.length }, `${settings.title} · ${description}`);
    const headings = this.columns.map((column) => html("th", { scope: "col", class: column.name, title: column.tooltip, "aria-sort": this.sortOf?.(column) }, this.heading(column), column.subtitle));
    return html("table", { class: this.view.genes.length > 999 ? "list long" : "list" },
      html("colgroup", {}, this.columns.map(({ name }) => html("col", { class: name }))),
      html("thead", {}, html("tr", { class: "running on-paper" }, running), html("tr", {}, headings)),
      bodies);
  }

  pager(shownCount, total, noun) {
    if (shownCount === total) return null;
    const turn = (first) => () => {
      this.first = first;
      this.draw();
      this.section.querySelector(".opener").focus({ preventScroll: true });
      this.section.scrollIntoView();
    };
    const past = this.first + shownCount;
    return html("p", { class: "pager" },
      `${noun} ${whole(this.first + 1)} to ${whole(past)} of ${whole(total)}`,
      this.first > 0 && button("Previous", turn(Math.max(this.first - this.pageSize, 0))),
      past < total && button(`Next ${whole(Math.min(this.pageSize, total - past))}`, turn(past)));
  }
}

/** The leading genes, each with its best variant or pair. `genes` are lists of rows, the best first.
 * The genes under one CNV share a rank, and only the first of them is shown. */
class Shortlist extends Table {
  constructor(view, { id, title, lead, genes, pageSize, noun = "Genes" }) {
    super(createElement(html("section", { id, class: "shortlist" })), view, pageSize);
    Object.assign(this, { title, lead, noun });
    const byRank = new Map();
    for (const rows of genes) {
      const { rank } = rows[0].finding;
      if (byRank.has(rank)) byRank.get(rank).otherGenes++;
      else byRank.set(rank, { rows, otherGenes: 0 });
    }
    this.genes = [...byRank.values()];
  }

  heading(column) {
    return column.title;
  }

  geneBody({ rows, otherGenes }) {
    const [best] = rows;
    const partner = this.view.rows[best.finding.pairedWith];
    const shown = partner ? [best, partner] : [best];
    const hidden = rows.filter((row) => !shown.includes(row)).length;
    const more = [
      hidden > 0 && button(`+${counted(hidden, "more variant")}`, () => searchFor(best.gene), { class: "more" }),
      otherGenes > 0 && button(`+${counted(otherGenes, "more gene")}`, () => searchFor(locusOf(best)), { class: "more" }),
    ];
    const [first, ...others] = shown;
    return html("tbody", { class: "candidate" }, this.rowElements(first, [], { gene: more }), others.map((row) => this.rowElements(row, ["rank", "gene"])));
  }

  draw() {
    this.columns = columnsFor(this.view, isNarrow(), !this.view.members.length && settings.samples.length > 0);
    const shown = this.genes.slice(this.first, this.first + this.pageSize);
    replaceContent(this.section,
      html("h2", {}, this.title), html("p", { class: "lead" }, this.lead),
      shown.length ? this.table(this.title, shown.map((gene) => this.geneBody(gene))) : html("p", { class: "empty" }, "There is none."),
      this.pager(shown.length, this.genes.length, this.noun));
  }
}

/** Every row, to search and to sort. */
class AllRows extends Table {
  constructor(section, view) {
    super(section, view, ROWS_ON_PAGE);
    this.sortedBy = RANK;
    this.isReversed = false;
    const memberNames = view.members.map(({ sample }) => sample);
    this.showsCarriers = settings.samples.some((sample) => !memberNames.includes(sample));
    this.show(view.rows, "");
  }

  /** Shows only these rows. `searchStatus` says which they are. */
  show(rows, searchStatus) {
    Object.assign(this, { matching: rows, searchStatus, first: 0 });
    this.sort();
  }

  get descends() {
    return Boolean(this.sortedBy.descending) !== this.isReversed;
  }

  /** Rows without a value come last in either direction, and ties keep the shortlist's order. */
  sort() {
    const sign = this.descends ? -1 : 1;
    const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b));
    const keyed = this.matching.map((row) => ({ row, value: this.sortedBy.value(row) }));
    keyed.sort((a, b) => {
      const byValue = isGiven(a.value) && isGiven(b.value) ? sign * compare(a.value, b.value) : isGiven(b.value) - isGiven(a.value);
      return byValue || a.row.order - b.row.order;
    });
    this.sorted = keyed.map(({ row }) => row);
  }

  /** A lab's column or a sample may share its title with one of ours, and so has a key. */
  isSortedBy(field) {
    return (field.key ?? field.title) === (this.sortedBy.key ?? this.sortedBy.title);
  }

  sortOf(column) {
    if (!column.fields.some((field) => this.isSortedBy(field))) return null;
    return this.descends ? "descending" : "ascending";
  }

  /** A browser repeats no button on later printed pages, so paper gets the title as text. */
  heading(column) {
    const buttons = column.fields.filter((field) => field.value).map((field) => {
      const isSorted = this.isSortedBy(field);
      const sortByField = () => {
        Object.assign(this, { sortedBy: field, isReversed: isSorted && !this.isReversed, first: 0 });
        this.sort();
        this.draw();
        this.section.querySelector("button.sorted").focus({ preventScroll: true });
        if (this.section.getBoundingClientRect().top < 0) this.section.scrollIntoView();
      };
      return [button(field.title, sortByField, { class: isSorted ? "sorted" : null }), " "];
    });
    return [buttons, span("on-paper", column.title)];
  }

  orderInWords() {
    if (this.sortedBy !== RANK) return `Sorted by ${this.sortedBy.title}, ${this.descends ? "descending" : "ascending"}.`;
    const whose = this.view.proband ? ` for ${this.view.proband}` : "";
    return `Sorted by rank${whose}${this.isReversed ? ", the last first" : ""}.`;
  }

  draw(isForPaper = false) {
    this.columns = columnsFor(this.view, isNarrow(), this.showsCarriers);
    const shown = this.sorted.slice(this.first, this.first + (isForPaper ? MOST_ROWS_PRINTED : this.pageSize));
    const total = this.view.rows.length;
    const count = this.searchStatus ? `${whole(this.sorted.length)} of ${whole(total)}` : whole(total);
    const description = [this.searchStatus, this.orderInWords()].filter(Boolean).join(" ");
    const body = html("tbody", {}, shown.map((row) => this.rowElements(row)));
    replaceContent(this.section,
      html("h2", {}, this.searchStatus ? "Search results " : "All variants ", span("count", count)),
      html("p", { class: "lead", role: "status" }, description, this.searchStatus && button("Clear the search", () => searchFor(""))),
      html("p", { class: "caption" }, settings.leftOut),
      shown.length > 0 && this.table(description, body),
      this.pager(shown.length, this.sorted.length, "Rows"));
  }
}
