// The search. A row is found by each word that it shows, by its place, and by its names on every isoform.

class Search {
  /** `textsOfRow` gives all the text that belongs to a row, and `namesOf` the names of a change on a transcript. */
  constructor(rows, textsOfRow, namesOf) {
    this.keysByText = new Map();
    this.vocabulary = new Set();
    this.genes = new Set(rows.filter((row) => row.gene).map((row) => keyOf(row.gene.toLowerCase())));
    this.entries = rows.map((row) => ({
      row,
      keys: this.keysOf([...textsOfRow(row), ...namesOf(row)]),
      isoforms: (row.isoforms ?? []).slice(1).map((isoform) => ({ isoform, keys: this.keysOf(namesOf(isoform)) })),
    }));
  }

  /** Joins the keys of some texts, with a space on either side of each. */
  keysOf(texts) {
    let joined = "";
    for (const text of texts) {
      if (!text) continue;
      if (!this.keysByText.has(text)) this.keysByText.set(text, this.learn(text));
      joined += this.keysByText.get(text);
    }
    return `${joined} `;
  }

  learn(text) {
    const keys = wordsOf(plainText(text)).map(keyOf);
    keys.push(...keys.map(shortKeyOf).filter(Boolean));
    for (const key of keys) this.vocabulary.add(key);
    return ` ${keys.join(" ")}`;
  }

  /** Makes the test for one word. It may be the start of a word, unless it is a whole one. V5 is never V50M. */
  testFor(word) {
    const key = keyOf(word);
    const known = [key, shortKeyOf(key)].find((each) => this.vocabulary.has(each));
    // A frameshift that names its new residue must not find another one.
    if (known && (known === key || word.startsWith("c."))) return (keys) => keys.includes(` ${known} `);
    const pattern = new RegExp(` ${key.replace(/\W/g, "\\$&")}${/\d$/.test(key) ? "(?!\\d)" : ""}`);
    return (keys) => pattern.test(keys);
  }

  /** Finds the rows that have all the words. Several genes mean any of them. */
  matchWords(text, entries) {
    const words = wordsOf(text).flatMap((word) => (this.vocabulary.has(keyOf(word)) ? word : word.split(/(?<=[a-z]{3})_/)));
    const genes = words.filter((word) => this.genes.has(keyOf(word)));
    const others = words.filter((word) => !genes.includes(word));
    const isAbsent = (word) => {
      const test = this.testFor(word);
      return !/[.>]/.test(word) && !isVariantName(word) && !this.entries.some(({ keys }) => test(keys));
    };
    const absent = others.filter(isAbsent);
    // In a list of genes, one without a row must not hide the rest.
    const required = genes.length ? others.filter((word) => !absent.includes(word)) : others;
    const geneTests = genes.map((word) => this.testFor(word));
    const nameTests = required.filter(isVariantName).map((word) => this.testFor(word));
    const wordTests = required.filter((word) => !isVariantName(word)).map((word) => this.testFor(word));

    const hits = new Map();
    for (const { row, keys, isoforms } of entries) {
      if (genes.length && !geneTests.some((test) => test(keys))) continue;
      if (!wordTests.every((test) => test(keys))) continue;
      const hasNames = (own) => nameTests.every((test) => test(own));
      const other = !hasNames(keys) && isoforms.find((each) => hasNames(each.keys));
      if (other !== undefined) hits.set(row, other.isoform);
    }
    return { hits, absent };
  }

  /** `hits` maps each row that is found to the isoform that matched, if that is not the row's own. */
  find(typed) {
    const text = withoutStraySpaces(typed);
    const byWords = this.matchWords(text, this.entries);
    const place = parsePlace(text);
    if (!place) return byWords;
    const byPlace = this.matchWords(place.rest, this.entries.filter(({ row }) => isAtPlace(row, place)));
    return { hits: new Map([...byWords.hits, ...byPlace.hits]), absent: byPlace.absent };
  }
}
