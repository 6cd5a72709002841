"""Works out a chain's plan: which rows and which outcomes each step gets."""

from collections import Counter
from contextlib import suppress
from pathlib import PurePath

from ..actions.registry import find_action
from ..actions.settings import SettingKind
from ..formulas import parse
from ..model.cells import CellRef
from ..model.chain import Chain
from ..model.links import ERROR_EXIT, INPUT, Link, Outcome, When, parse_links, parse_when
from ..model.names import bracket_if_needed, fold, suggest, unbracket
from ..model.problems import ChainsheetError, Problem, Severity
from ..model.template import parse_template
from .matching import match_settings
from .parameters import spellings
from .plan import GivenSetting, Plan, PlannedStep


def plan_chain(chain: Chain) -> Plan:
    return _Wiring(chain).wire()


class _Wiring:
    def __init__(self, chain: Chain) -> None:
        self.plan = Plan(chain, problems=list(chain.problems))
        self.unnamed_uses = Counter(fold(step.action.text) for step in chain.steps if not step.named)

    def wire(self) -> Plan:
        plan = self.plan
        for index, step in enumerate(plan.chain.steps):
            planned = PlannedStep(step, index, find_action(step.action.text))
            plan.steps.append(planned)
            if fold(step.name) == fold(INPUT):
                self.fault(f"{INPUT} means the rows that a chain is given. Choose another name.", step.cell)
            elif (first := plan.by_name.setdefault(fold(step.name), planned)) is not planned:
                self.fault(f"the step on row {first.step.row} is also called {step.name}. Rename one.", step.cell)
        for planned in plan.steps:
            # A disabled step is a draft, so only the links that rows still pass along must be right.
            if not planned.step.off:
                plan.problems += match_settings(planned)
                for given in planned.settings:
                    self.wire_setting(planned, given)
            self.wire_when(planned)
            self.wire_inputs(planned)
            self.mark_branch(planned)
            for link in planned.links:
                plan.readers.setdefault((link.step, link.exit), []).append(planned)
        for planned in reversed(plan.steps):
            links = planned.links if planned in plan.informants else [link for _, link in planned.second_inputs]
            plan.informants.update(plan.step(link.step) for link in links if link.step != INPUT)
        return plan

    def fault(self, message: str, cell: CellRef) -> None:
        self.plan.problems.append(Problem(Severity.ERROR, message, cell))

    def above(self, planned: PlannedStep, name: str) -> PlannedStep:
        target = self.plan.by_name.get(fold(name))
        if target is None:
            names = [other.name for other in self.plan.steps[: planned.index]]
            reader = next(
                (other for other in self.plan.steps[: planned.index] if _is_unnamed_reader(other, name)), None
            )
            fix = f" Type that name in Step on row {reader.step.row}." if reader else suggest(name, [*names, INPUT])
            raise ChainsheetError(f"there is no step '{name}' above.{fix}")
        if target is planned:
            raise ChainsheetError("a step cannot link to itself. Name a step above.")
        if target.index > planned.index:
            raise ChainsheetError(f"{target.name} is below this step, and links point only upward. Move it up.")
        if not target.step.named and self.unnamed_uses[fold(target.step.action.text)] > 1:
            raise ChainsheetError(
                f"several steps use {target.step.action.text.strip()}, so '{name}' would shift when one is added. "
                f"Type a name in Step on row {target.step.row}, and use that."
            )
        return target

    def resolve(self, planned: PlannedStep, link: Link) -> Link:
        if fold(link.step) == fold(INPUT):
            if link.exit:
                raise ChainsheetError(f"{INPUT} has no exits. Type just {INPUT}.")
            return Link(INPUT)
        dotted = self.plan.by_name.get(fold(f"{link.step}.{link.exit}"))
        if dotted and fold(link.step) not in self.plan.by_name:
            raise ChainsheetError(f"a name that holds a dot needs brackets: {bracket_if_needed(dotted.name)}.")
        target = self.above(planned, link.step)
        exit = self.plan.exactly(link).exit
        if not exit and target.action and target.action.routes and not target.step.off:
            raise ChainsheetError(f"rows leave {target.name} only by its exits. Name one: {target.name}.<exit>.")
        return Link(target.name, exit)

    def wire_setting(self, planned: PlannedStep, given: GivenSetting) -> None:
        entry, kind = given.setting.entry, given.spec.kind
        links: tuple[Link, ...] = ()
        try:
            if kind is SettingKind.LINK:
                links = (Link.parse(entry.text),)
                if links[0].off:
                    raise ChainsheetError("this step cannot run without this link. Remove the #, or mark the step Off.")
            elif kind is SettingKind.LINKS:
                links = tuple(link for link in parse_links(entry.text) if not link.off)
            else:
                links = self.scan_text(planned, given)
            planned.second_inputs += [(given.label, self.resolve(planned, link)) for link in links]
        except ChainsheetError as error:
            self.fault(error.message, entry.cell)
            planned.complete = False

    def scan_text(self, planned: PlannedStep, given: GivenSetting) -> tuple[Link, ...]:
        """Note the names that a setting uses, and give the steps whose columns it reads.

        Text that does not parse is reported when the step is bound, along with its other faults.
        """
        entry = given.setting.entry
        with suppress(ChainsheetError):
            if given.spec.kind is SettingKind.FORMULA:
                formula = parse(entry.text or entry.formula or "")
                planned.names_used.update(*map(spellings, formula.parameters))
                return tuple(dict.fromkeys(Link(step) for step, _ in formula.step_columns))
            for placeholder in parse_template(entry.text).placeholders:
                planned.names_used.update(spellings(placeholder.name))
                about = self.plan.by_name.get(fold(unbracket(placeholder.name.rpartition(".")[0])))
                if about and about.index < planned.index and placeholder.kind == "any":
                    planned.asks_about.add(about.name)
        return ()

    def wire_when(self, planned: PlannedStep) -> None:
        entry = planned.step.when
        if not entry.text.strip():
            return
        try:
            planned.when = When(
                tuple(
                    tuple(Outcome(term.step and self.above(planned, term.step).name, term.outcome) for term in group)
                    for group in parse_when(entry.text).any_of
                )
            )
        except ChainsheetError as error:
            self.fault(error.message, entry.cell)
            planned.wired = False

    def wire_inputs(self, planned: PlannedStep) -> None:
        entry = planned.step.from_
        try:
            links = parse_links(entry.text)
            if not links:
                planned.implicit = True
                planned.inputs = self.implicit_inputs(planned)
        except ChainsheetError as error:
            self.fault(error.message, entry.cell)
            planned.wired, links = False, ()
        for link in links:
            try:
                resolved = self.resolve(planned, link)
                if not link.off and resolved in planned.inputs:
                    raise ChainsheetError(f"{link} is listed twice, which would double its rows. Remove one.")
                (planned.links_off if link.off else planned.inputs).append(resolved)
            except ChainsheetError as error:
                if not link.off:
                    self.fault(error.message, entry.cell)
                    planned.wired = False

    def implicit_inputs(self, planned: PlannedStep) -> list[Link]:
        if planned.is_source or planned.is_handler or not planned.wired:
            return []
        if planned.when:
            first = self.plan.step(planned.when.outcomes[0].step or "")
            return [Link(first.name)]
        if planned.index == 0:
            return [Link(INPUT)]
        above = giver = self.plan.steps[planned.index - 1]
        while giver.step.off and giver.implicit and giver.inputs and giver.inputs[0].step != INPUT:
            giver = self.plan.step(giver.inputs[0].step)
        if planned.action and not planned.step.off and (surprise := _surprise(planned, giver)):
            raise ChainsheetError(f"From cannot be blank here: {surprise}")
        return [Link(above.name)]

    def mark_branch(self, planned: PlannedStep) -> None:
        givers = [(self.plan.step(link.step), link.exit) for link in planned.inputs if link.step != INPUT]
        awaited = [self.plan.step(term.step) for term in planned.when.outcomes if term.step] if planned.when else []
        feeders = [giver for giver, _ in givers] + awaited
        planned.fed_by_handler = planned.is_handler or any(feeder.fed_by_handler for feeder in feeders)
        planned.conditional = planned.when is not None or any(feeder.conditional for feeder in feeders)
        asides = [giver.aside or exit == ERROR_EXIT for giver, exit in givers] or [step.aside for step in awaited]
        planned.aside = planned.is_handler or (bool(asides) and all(asides) and Link(INPUT) not in planned.inputs)


def _is_unnamed_reader(planned: PlannedStep, name: str) -> bool:
    """People name the sheet or file that they mean, where the step that reads it is wanted."""
    read = (fold(given.setting.entry.text) for given in planned.settings[:1])
    return (
        planned.is_source and not planned.step.named and any(fold(name) in (each, PurePath(each).stem) for each in read)
    )


def _surprise(planned: PlannedStep, above: PlannedStep) -> str | None:
    """Why the rows of the step above are unlikely to be what the user means."""
    action = above.action
    side = next((link for link in above.inputs if link.exit), None)
    if side and above.is_writer:
        return f"the step above writes {side}. Name the step whose rows you want, such as {Link(side.step)}."
    if action is None or above.step.off:
        return None
    if action.routes:
        return f"rows leave {above.name} only by its exits. Name one: {above.name}.<exit>."
    for label, link in planned.second_inputs:
        given = planned.given(label)
        if link == Link(above.name) and given and given.spec.kind is not SettingKind.FORMULA:
            return f"the step above is this step's '{label}'. Name the step that gives the main rows."
    return None
