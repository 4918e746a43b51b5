// Links to other sites, and a variant's summary to paste into a report. Nothing is sent until a link is clicked.

const ASSEMBLIES = {
  GRCh38: { gnomad: "gnomad_r4", gnomadStructural: "gnomad_sv_r4", clinvarPosition: "chrpos38" },
  GRCh37: { gnomad: "gnomad_r2_1", gnomadStructural: "gnomad_sv_r2_1", clinvarPosition: "chrpos37" },
};
const IGV_MARGIN = 25;

const link = (label, href) => html("a", { href, target: "_blank", rel: "noopener noreferrer" }, label);

function gnomadLink(row, assembly) {
  const contig = contigKey(row.contig).toUpperCase().replace("MT", "M");
  const path = row.isStructural
    ? `region/${encodeURIComponent(`${contig}-${row.start}-${row.end}`)}?dataset=${assembly.gnomadStructural}`
    : `variant/${encodeURIComponent([contig, row.position, row.ref, row.alt].join("-"))}?dataset=${assembly.gnomad}`;
  return link("gnomAD", `https://gnomad.broadinstitute.org/${path}`);
}

function clinvarLink(row, assembly) {
  const site = "https://www.ncbi.nlm.nih.gov/clinvar";
  if (row.clinvar?.id) return link("ClinVar", `${site}/variation/${row.clinvar.id}/`);
  if (!assembly) return row.gene && link("ClinVar", `${site}/?term=${encodeURIComponent(`${row.gene}[gene]`)}`);
  const term = `${contigKey(row.contig).toUpperCase()}[chr] AND ${row.start}:${row.end}[${assembly.clinvarPosition}]`;
  return link("ClinVar", `${site}/?term=${encodeURIComponent(term)}`);
}

function diseaseLink({ id }) {
  const [source, number] = id.split(":").map(encodeURIComponent);
  if (source === "OMIM") return link(id, `https://omim.org/entry/${number}`);
  return source === "ORPHA" ? link(id, `https://www.orpha.net/en/disease/detail/${number}`) : id;
}

/** A position means nothing to gnomAD unless the assembly is known. */
function linksOf(row) {
  const assembly = ASSEMBLIES[settings.assembly];
  const locus = `${row.contig}:${Math.max(row.start - IGV_MARGIN, 1)}-${row.end + IGV_MARGIN}`;
  return [
    assembly && gnomadLink(row, assembly),
    clinvarLink(row, assembly),
    row.gene && link("OMIM", `https://omim.org/search?index=entry&search=${encodeURIComponent(row.gene)}`),
    link("IGV", `http://localhost:60151/goto?locus=${encodeURIComponent(locus)}`),
  ];
}

function clinvarText(clinvar) {
  const stars = isGiven(clinvar.stars) && counted(clinvar.stars, "star");
  return [clinvar.words, clinvar.submissions, stars].filter(Boolean).join("; ");
}

function frequencyWithSource(row) {
  const homozygotes = isGiven(row.homozygotes) ? `, ${counted(row.homozygotes, "homozygote")}` : "";
  return `${frequencyText(row.frequency)} (${row.frequencySource})${homozygotes}`;
}

function summaryOf(row, view) {
  const { finding } = row;
  const name = row.dna ? `${transcriptOf(row)}(${row.gene}):${row.dna}` : [row.gene, row.exons].filter(Boolean).join(" ");
  const protein = row.protein?.replace(/^p\.(?!\(|0?\?)(.*[^?])$/, "p.($1)");
  const disease = diseaseOf(row);
  const roleOf = (sample) => view.members.find((member) => member.sample === sample).role;
  const calls = familyCallsOf(row, view.members);
  const scores = settings.scores.filter((score) => isGiven(row.scores?.[score.name]));
  const facts = {
    [settings.assembly ?? "Position"]: [row.isStructural ? `${extentOf(row)} ${row.alt}` : locusOf(row)],
    Effect: [...effectPhrases(row), row.assumption && "assumed", row.scoredOn && `in ${row.scoredOn}`],
    Genotypes: calls.map((call) => [roleOf(call.sample), zygosityOf(call), readsOf(call) && `(${readsOf(call)})`].join(" ").trim()),
    Inheritance: textsOf(inheritanceCell(row)),
    Disease: [disease && `${disease.name} (${disease.id})`, disease?.modes],
    Frequency: [isGiven(row.frequency) && frequencyWithSource(row)],
    ClinVar: [row.clinvar && clinvarText(row.clinvar)],
    [settings.model]: row.unscored ? ["not scored"] : scores.map((score) => `${score.title} ${fixed(row.scores[score.name], score.digits)}`),
    "Other predictors": Object.keys(row.predictors ?? {}).map((predictor) => `${predictor} ${predictorScore(row, predictor)}`),
    "Suggested evidence": (row.evidence ?? []).map(({ label, condition }) => (condition ? `${label} (${condition})` : label)),
    Cautions: textsOf(cautionsCell(row)),
  };
  const lines = [[name, protein].filter(Boolean).join(" ")];
  for (const [title, values] of Object.entries(facts)) {
    const given = values.filter(Boolean);
    if (given.length) lines.push(`${title}: ${given.join(", ")}`);
  }
  lines.push(`By vcf-esm ${settings.version} on ${settings.date}. This is not a classification.`);
  return lines.filter(Boolean).join("\n").replaceAll("−", "-");
}

/** The summary is shown and selected too, for a browser that keeps the page from its clipboard. */
function copyButton(row, view) {
  return button("Copy summary", async ({ target }) => {
    const bar = target.closest(".actions");
    const summary = summaryOf(row, view);
    const shown = bar.querySelector("pre") ?? bar.appendChild(createElement(html("pre", {}, summary)));
    try {
      await navigator.clipboard.writeText(summary);
      target.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(shown);
      target.textContent = "Press Ctrl+C";
    }
  });
}
