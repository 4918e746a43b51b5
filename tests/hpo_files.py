"""A made-up ontology and its annotations, laid out as a release of HPO."""

ONTOLOGY = """
HP:0000001|All|
HP:0000118|Phenotypic abnormality|HP:0000001
HP:0000005|Mode of inheritance|HP:0000001
HP:0000006|Autosomal dominant inheritance|HP:0000005
HP:0000707|Abnormality of the nervous system|HP:0000118
HP:0001250|Seizure|HP:0000707|alt_id: HP:0002279|synonym: "Fits" EXACT []|synonym: "Spells" RELATED []
HP:0002373|Febrile seizure|HP:0001250 HP:0001945
HP:0001251|Ataxia|HP:0000707
HP:0001344|Absent speech|HP:0000707
HP:0001249|Intellectual disability|HP:0000707
HP:0010864|Intellectual disability, severe|HP:0001249
HP:0000729|Autistic behavior|HP:0000707|synonym: "ASD" EXACT []
HP:0001626|Abnormality of the cardiovascular system|HP:0000118
HP:0001631|Atrial septal defect|HP:0001626|synonym: "ASD" EXACT []
HP:0001945|Fever|HP:0000118
HP:0000057|obsolete Clumsy gait||is_obsolete: true|replaced_by: HP:0001251
HP:0000058|obsolete Hot fits||is_obsolete: true|consider: HP:0001250|consider: HP:0001945
"""
GENES = {
    "OMIM:1": "6323 SCN1A",
    "OMIM:2": "6323 SCN1A",
    "ORPHA:3": "6323 SCN1A",
    "OMIM:4": "7276 TTR",
    "OMIM:5": "6023 RMRP",
    "OMIM:6": "2629 GBA1",
    "OMIM:7": "546 ATRX",
}
# The disease, its name, the qualifier, the term, its frequency and its aspect.
ANNOTATIONS = """
OMIM:1|Epilepsy||HP:0002373|3/4|P
OMIM:1|Epilepsy||HP:0002373|0/2|P
OMIM:1|Epilepsy||HP:0002279|HP:0040283|P
OMIM:1|Epilepsy|NOT|HP:0001251||P
OMIM:1|Epilepsy||HP:0000006||I
OMIM:2|Ataxia 2||HP:0001251|40%|P
OMIM:2|Ataxia 2||HP:0001249||P
OMIM:2|Ataxia 2||HP:0000007||I
ORPHA:3|Fever syndrome||HP:0001945|HP:0040281|P
OMIM:4|Heart disease||HP:0001631|9/9|P
OMIM:4|Heart disease||HP:0000006||I
OMIM:4|Heart disease||HP:0012275||I
OMIM:5|Dysplasia||HP:0001631|0/5|P
OMIM:5|Dysplasia||HP:0001442||I
OMIM:6|Tremor, susceptibility to||HP:0001251||P
OMIM:7|Disability||HP:0010864|1/1|P
OMIM:7|Disability||HP:0001417||I
OMIM:7|Disability||HP:0001419||I
"""


def rows(table):
    return [line.split("|") for line in table.strip().split("\n")]


def write_release(folder, version="2020-02-02"):
    folder.mkdir(parents=True, exist_ok=True)
    stanzas = [f"format-version: 1.2\ndata-version: hp/releases/{version}\n"]
    for term, name, parents, *tags in rows(ONTOLOGY):
        tags += [f"is_a: {parent} ! a name" for parent in parents.split()]
        stanzas.append("\n".join(["[Term]", f"id: {term}", f"name: {name}", *tags, ""]))
    (folder / "hp.obo").write_text("\n".join(stanzas))
    lines = ["#version: 1", "database_id\tdisease_name\tqualifier\thpo_id\tfrequency\taspect"]
    (folder / "phenotype.hpoa").write_text("\n".join([*lines, *map("\t".join, rows(ANNOTATIONS)), ""]))
    lines = ["ncbi_gene_id gene_symbol disease_id", *(f"{gene} {key}" for key, gene in GENES.items()), ""]
    (folder / "genes_to_phenotype.txt").write_text("\n".join(lines).replace(" ", "\t"))
    return folder
