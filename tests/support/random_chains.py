"""Seeded random chains over two small files, with branches, bad rows and failures."""

import random
import re

from support.chains import chain_rows


def write_sources(folder, seed, rows=60):
    chance = random.Random(seed)
    lines = [
        f"{number},{chance.choice(['a', 'b', 'c', 'd', ''])},{chance.choice([0, 1, 2, 3, 7, ''])},{chance.randrange(2000) / 8}"
        for number in range(1, rows + 1)
    ]
    (folder / "sales.csv").write_text("\n".join(["Id,Key,Qty,Price", *lines]) + "\n")
    (folder / "keys.csv").write_text("Key,Rate\na,2\nb,3\nc,5\n")


def random_chain(seed, steps=6):
    """Every step gives the columns Id, Key, Qty and Price, so any exit can feed any step."""
    chance = random.Random(seed)
    lines = ["Keys | Read file | | keys.csv", "S0 | Read file | | sales.csv"]
    exits, sides = ["S0"], []
    for number in range(1, steps + 1):
        name, bound = f"S{number}", chance.randrange(4)
        action, settings, own_exits = chance.choice(
            [
                ("Filter", [f" | [Qty] >= {bound}"], ["false"]),
                ("Filter", [f" | {chance.choice(['TRUE', 'FALSE', '[Price] > AVERAGE([Price])'])}"], ["false"]),
                ("Calculate", ["[Price] | ROUND([Price] * 1.1, 2)", "[Qty] | [Qty] + 1"], []),
                ("Calculate", ["[Price] | ROUND([Price] / [Qty], 2)"], ["error"]),
                ("Validate", [f"[Few] | [Qty] > {bound}", '[Key] | [Key] <> "d"'], ["error"]),
                ("Sort", [f" | {chance.choice(['Key', 'Qty desc', 'Key desc, Price'])}"], []),
                ("Distinct", [" | Key, Qty"], ["duplicates"]),
                ("Group", ["by | Key, Qty", "[Id] | MIN([Id])", "[Price] | ROUND(SUM([Price]), 2)"], []),
                ("Lookup", ["with | Keys", "on | Key", f"take | Rate as Rate{number}"], ["unmatched"]),
                ("Join", ["with | Keys", "on | Key", f"kind | {chance.choice(['semi', 'anti'])}"], []),
                ("Switch", [f"[Low] | [Qty] < {bound}", "[Dear] | [Price] > 100"], ["Low", "Dear", "other"]),
                ("Distribute", [" | 2"], ["1", "2"]),
                ("Set fields", ["[Key] | ${Key}"], []),
            ]
        )
        givers = chance.choices(
            [[exits[-1]], [chance.choice(exits)], chance.sample(exits, min(2, len(exits)))], [6, 1, 1]
        )[0]
        if "error" in own_exits:
            settings += chance.choice(
                [[], ["on error | skip"], ["on error | blank"], ["on error | skip", "max errors | 40%"]]
            )
            settings += chance.choice([[], ["on failure | continue"]])
        lines.append(f"{name} | {action} | {settings[0]} | {', '.join(givers)}")
        lines += [f"| | {setting}" for setting in settings[1:]]
        read = [f"{name}.{exit}" for exit in own_exits if chance.random() < 0.5]
        sides += read
        exits += [each for each in read if not each.endswith("error")]
        exits.append(f"{name}.{own_exits[0]}" if action in ("Switch", "Distribute") else name)
        exits = list(dict.fromkeys(reversed(exits)))[::-1]
    lines += [f"W{at} | Write file | | out{at}.csv | {link}" for at, link in enumerate([*sides, exits[-1]])]
    return [row + [None] * (7 - len(row)) for row in chain_rows("\n".join(lines).replace("|  |", "| |"))]


def counts_of(ran):
    def without_place(message):
        return re.sub(r"![A-Z]\d+|\S*out\d+\.csv", "", message)

    return {
        step.step: (
            step.status,
            step.rows_in,
            step.rows_out,
            step.filtered,
            step.rejected,
            step.exits,
            without_place(step.message) if step.status != "skipped" else "",
        )
        for step in ran.report.steps
    }


def outputs_of(ran):
    return {path.name: path.read_text("utf-8-sig") for path in sorted(ran.path.parent.glob("out*.csv"))}
