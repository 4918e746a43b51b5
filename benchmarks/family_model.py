"""Times the model of a family and the sample checks, in CPU seconds, on simulated calls.

python benchmarks/family_model.py
"""

import random
import time
from collections.abc import Iterator

from vcf_esm.family.checks import SampleChecker
from vcf_esm.family.pedigree import Family, Pedigree, Person, Sex
from vcf_esm.family.ploidy import Chromosome
from vcf_esm.family.results import Hit
from vcf_esm.family.segregation import segregate
from vcf_esm.vcf.block import Block
from vcf_esm.vcf.genotypes import calls_of
from vcf_esm.vcf.record import Record

chance = random.Random(0)


def cousins_marrying(generations: int, siblings: int) -> list[Person]:
    """Make two lines that descend from one couple and meet again in the last person's parents."""
    people = [Person("m", sex=Sex.MALE), Person("f", sex=Sex.FEMALE)]
    couples = {Sex.MALE: ("m", "f"), Sex.FEMALE: ("m", "f")}
    heirs = {}
    for generation in range(generations):
        for sex, spouses_sex in ((Sex.MALE, Sex.FEMALE), (Sex.FEMALE, Sex.MALE)):
            heir = heirs[sex] = f"{sex}{generation}"
            people.append(Person(heir, *couples[sex], sex, False))
            people += [Person(f"{heir}.{n}", *couples[sex], sex, False) for n in range(siblings)]
            if generation < generations - 1:
                people.append(Person(f"{heir}+", sex=spouses_sex, is_affected=False))
                couples[sex] = (heir, f"{heir}+") if sex is Sex.MALE else (f"{heir}+", heir)
    return [*people, Person("proband", heirs[Sex.MALE], heirs[Sex.FEMALE], Sex.MALE, True)]


def columns(people: list[Person], frequency: float) -> dict[str, str]:
    """Drop an allele through the pedigree until the last person has it, and read it at varying depths."""
    copies: dict[str, list[int]] = {}
    while not any(copies.get(people[-1].name, ())):
        for person in people:
            inherited = [chance.choice(copies[parent]) for parent in person.parents]
            copies[person.name] = inherited or [int(chance.random() < frequency) for _ in range(2)]
    written = {}
    for name, pair in copies.items():
        depth = 1 + int(chance.gammavariate(3, 15))
        alt = sum(chance.random() < (0.002, 0.48, 0.998)[sum(pair)] for _ in range(depth))
        written[name] = f"{min(pair)}/{max(pair)}:{depth - alt},{alt}:{depth}:{min(99, 3 * depth)}"
    return written


def line(position: int, cells: list[str]) -> bytes:
    return "\t".join(["1", str(position), ".", "C", "T", ".", "PASS", ".", "GT:AD:DP:GQ", *cells]).encode()


def time_model(title: str, people: list[Person], count: int, per_gene: int) -> None:
    family = Pedigree(people).family_of(people[-1].name)
    places = {person.name: place for place, person in enumerate(people)}
    records = [Record(line(n, list(columns(people, 0.05).values()))) for n in range(count)]
    start = time.process_time()
    calls = [{call.sample: call for call in calls_of(record, 1, places)} for record in records]
    reading = time.process_time() - start
    hits = [
        Hit(Chromosome.AUTOSOME, n, "C", "T", calls[n], 10 ** chance.uniform(-6, -1.3)) for n in range(count)
    ]
    start = time.process_time()
    genes = segregate(family, [hits[n : n + per_gene] for n in range(0, count, per_gene)])
    seconds = time.process_time() - start
    pairs = sum(len(each.hits) == 2 for gene in genes for each in gene.hypotheses)
    print(f"{title}: {count:,} hits, {pairs:,} pairs: calls {reading:.2f} s, model {seconds:.2f} s")


def blocks(people: list[Person], records: int, spacing: int) -> Iterator[Block]:
    drawn = [list(columns(people, 0.3).values()) for _ in range(5000)]
    for first in range(0, records, len(drawn)):
        lines = [line((first + n) * spacing, cells) + b"\n" for n, cells in enumerate(drawn)]
        yield Block(b"".join(lines), 9 + len(people), "simulated", 1)


def time_checks(people: list[Person], records: int, spacing: int) -> None:
    family: Family = Pedigree(people).family_of(people[-1].name)
    checker, seconds = SampleChecker([family], None), 0.0
    for block in blocks(people, records, spacing):
        start = time.process_time()
        checker.add(block, [person.name for person in people])
        seconds += time.process_time() - start
    start = time.process_time()
    check = checker.checks(family)[0]
    seconds += time.process_time() - start
    print(f"checks of a trio: {records:,} records: {seconds:.2f} s; {check.outcome} on {check.sites:,} sites")


def main() -> None:
    trio = [
        Person("father", sex=Sex.MALE, is_affected=False),
        Person("mother", sex=Sex.FEMALE, is_affected=False),
        Person("proband", "father", "mother", Sex.MALE, True),
    ]
    time_model("trio", trio, 12_000, 2)
    time_model("trio, one gene", trio, 3_000, 3_000)
    large = cousins_marrying(generations=3, siblings=3)
    time_model(f"{len(large)} people with a loop", large, 1_500, 2)
    time_checks(trio, 50_000, 5000)
    time_checks(trio, 5_000_000, 600)


if __name__ == "__main__":
    main()
