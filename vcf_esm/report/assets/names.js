// Names of variants, brought to one spelling, whether people type them or a row shows them.

const ONE_LETTER = {
  ala: "a", cys: "c", asp: "d", glu: "e", phe: "f", gly: "g", his: "h", ile: "i", lys: "k", leu: "l", met: "m",
  asn: "n", pro: "p", gln: "q", arg: "r", ser: "s", thr: "t", val: "v", trp: "w", tyr: "y", sec: "u", ter: "*",
};
const RESIDUE = Object.keys(ONE_LETTER).join("|");
const ANY_RESIDUE = new RegExp(RESIDUE, "g");
const PROTEIN_CHANGE = new RegExp(`^(p\\.|(${RESIDUE}|[a-z*])\\d)`);
const SPACED_PROTEIN_CHANGE = new RegExp(`\\b(${RESIDUE}|(?<=p\\.)[a-z]) ?(\\d+) ?(${RESIDUE}|[a-z*=]|fs|del|dup)(?!\\w)`, "g");
const ACCESSION = /^(ens[a-z]+\d+|[nx][mpr]_\d+)(\.\d+)?(_\w+)?$/;
const WHOLE_EXONS = /^c\.(?:\([^_]*_)?(\d+)([-+])[\d?]+\)?_\(?(\d+)([-+])[\d?]+(?:_[^)]*\))?(del|dup)$/;

const plainText = (text) => text.toLowerCase().replace(/[‐-―−]/g, "-").replace(/(?<=\d),(?=\d{3}\b)/g, "");

/** Closes the gaps that copying leaves inside a name, as in `c. 148 G > A` or `p. Val 50 Met`. */
function withoutStraySpaces(typed) {
  return plainText(typed)
    .replaceAll("→", ">")
    .replaceAll("%3d", "=")
    .replace(/["“”\u200b]/g, "")
    .replace(/\s+/g, " ")
    .replace(/^ ?'|' ?$/g, "")
    .replace(/ ?-?> ?(?=[acgtn]+\b)/g, ">")
    .replace(/ ?: ?/g, ":")
    .replace(/\b([cgmp]) ?\. ?/g, "$1.")
    .replace(/\b[cgm]\.[-*\d](?:[-+*_?\d ]*[\d?])? ?(?=[acgtn]+>|del|dup|ins|inv)/g, (start) => start.replaceAll(" ", ""))
    .replace(/(?<=\d(?:del|dup|ins|delins)) (?=ins|[acgt]+\b)/g, "")
    .replace(SPACED_PROTEIN_CHANGE, "$1$2$3")
    .trim();
}

/** Splits plain text into words. The brackets of unknown breakpoints stay with their name. */
function wordsOf(text) {
  return text.replace(/\bp\.\(/g, "p.").match(/c\.\([^\s:]*(?:del|dup)|[^\s,;:()/|]+/g) ?? [];
}

/** Gives a word's one spelling: `p.(Arg135Ter)`, `R135X` and `p.Arg135*` are all `r135*`. */
function keyOf(word) {
  if (word.startsWith("c.")) return word.replace(/(del|dup)([acgt]+|\d+)(?=ins|$)/, "$1");
  if (ACCESSION.test(word)) return word.replace(ACCESSION, "$1");
  if (!PROTEIN_CHANGE.test(word)) return word.replace(/(?<=[a-z]{2})[.?]$/, "");
  const inOneLetter = word.replace(/^p\./, "").replace(ANY_RESIDUE, (name) => ONE_LETTER[name]);
  return inOneLetter.replace(/(?<=\d|fs)(x|stop)(?=\d*$)/, "*");
}

/** Gives a shorter name of the same change, if it has one: `d415fs`, or the exons' bases of a deletion. */
function shortKeyOf(key) {
  if (/^.\d+.fs/.test(key)) return key.replace(/.fs.*/, "fs");
  const exons = WHOLE_EXONS.exec(key);
  if (!exons) return null;
  const [, first, firstSign, last, lastSign, operation] = exons;
  return `c.${Number(first) + (firstSign === "+")}-?_${Number(last) - (lastSign === "-")}+?${operation}`;
}

const isVariantName = (word) => word.startsWith("c.") || ACCESSION.test(word) || /^p\.|^[a-z*]\d/.test(keyOf(word));

// Places on the genome

const CONTIG = String.raw`(?:chr|nc_0*)?(?:2[0-4]|1\d|[1-9]|12920|[xy]|mt?)(?:\.\d+)?`;
const SPDI = /(?<![\w.])(nc_\d+(?:\.\d+)?):(\d+):([acgtn]*|\d+):([acgtn]*)(?= |$)/;
const PLACE = new RegExp(
  String.raw`(?<![\w.*+-])(?:(?<contig>${CONTIG})[-:_ ](?:[gm]\.)?|(?<prefix>[gm])\.)(?<start>\d+)(?:[-_](?<end>\d+))?` +
    String.raw`(?:[-:_ ]?(?<ref>[acgtn]+)[-:_>/ ](?<alt>[acgtn]+|<[\w:]+>)|(?<operation>del|dup|inv)?[acgtn]*(?:ins(?<inserted>[acgtn]+))?)(?=[ ,;]|$)`,
);

function contigKey(name) {
  const bare = name.toLowerCase().replace(/^chr|^nc_0*|\.\d+$/g, "");
  return { m: "mt", 12920: "mt", 23: "x", 24: "y" }[bare] ?? bare;
}

/** Describes an allele by the bases that change, without those that REF and ALT share. */
function alleleAt(position, ref, alt) {
  if (!/^[acgtn]*$/.test(alt)) return { start: position, end: position + 1 };
  while (ref && ref.at(-1) === alt.at(-1)) [ref, alt] = [ref.slice(0, -1), alt.slice(0, -1)];
  while (ref && ref[0] === alt[0]) [position, ref, alt] = [position + 1, ref.slice(1), alt.slice(1)];
  return { start: position, end: position + ref.length - 1, growth: alt.length - ref.length, alt };
}

/** Finds a position, a range or a genomic allele in what was typed. `rest` is the text around it. */
function parsePlace(text) {
  const spdi = SPDI.exec(text);
  if (spdi) {
    const [found, contig, before, deleted, alt] = spdi;
    const ref = /\d/.test(deleted) ? "?".repeat(Math.min(Number(deleted), 1e6)) : deleted;
    return { ...alleleAt(Number(before) + 1, ref, alt), contig: contigKey(contig), rest: text.replace(found, " ") };
  }
  const found = PLACE.exec(text);
  if (!found) return null;
  const { contig, prefix, ref, alt, operation, inserted = "" } = found.groups;
  const start = Number(found.groups.start);
  const end = Number(found.groups.end ?? start);
  const place = { contig: contig || prefix === "m" ? contigKey(contig ?? "mt") : null, rest: text.replace(found[0], " ") };
  if (ref) return { ...place, ...alleleAt(start, ref, alt) };
  const length = end - start + 1;
  if (operation === "del") return { ...place, start, end, growth: inserted.length - length, alt: inserted };
  if (operation === "dup") return { ...place, start, end, growth: length };
  return { ...place, start, end, growth: inserted.length || undefined };
}

/** Says whether a row lies at a place. An indel in a repeat is the same wherever in the repeat it is written. */
function isAtPlace(row, place) {
  if (!row.contig || (place.contig && place.contig !== contigKey(row.contig))) return false;
  if (row.isStructural || !isGiven(place.growth)) {
    const isSmallChange = isGiven(place.growth) && Math.abs(place.growth) < 50;
    return !isSmallChange && place.start <= row.end && Math.min(row.start, row.position) <= place.end;
  }
  const own = alleleAt(row.position, row.ref.toLowerCase(), row.alt.toLowerCase());
  if (own.growth !== place.growth) return false;
  if (own.growth === 0) return own.start === place.start && own.alt === place.alt;
  const hasSameBases = !place.alt || (own.alt + own.alt).includes(place.alt);
  return hasSameBases && place.start <= row.end + 1 && row.start - 1 <= place.end;
}
