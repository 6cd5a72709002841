"""A chain with its actions, settings and links resolved. It depends on the sheet alone, never on data."""

from msgspec import Struct, field

from ..actions.base import Action, Category, Effect, Source
from ..actions.control import Finish
from ..actions.settings import SettingSpec
from ..model.cells import CellRef
from ..model.chain import Chain, Setting, Step
from ..model.links import INPUT, MAIN_EXIT, Link, When
from ..model.names import fold
from ..model.problems import Problem

_OUTPUTS = (Category.OUTPUT_FILES, Category.OUTPUT_SERVICES)


class GivenSetting(Struct, frozen=True):
    spec: SettingSpec
    key: str
    """The user's own name, for a setting in brackets."""
    setting: Setting

    @property
    def label(self) -> str:
        return f"[{self.key}]" if self.spec.bracketed else self.spec.name


class PlannedStep(Struct, eq=False):
    """Its links name steps exactly, and exits in folded form, with "" for the main one under any name."""

    step: Step
    index: int
    action: type[Action] | None
    settings: list[GivenSetting] = field(default_factory=list)
    complete: bool = True
    """False if a setting is missing or unknown, so that what the step gives cannot be worked out."""
    inputs: list[Link] = field(default_factory=list)
    implicit: bool = False
    """`From` is blank."""
    wired: bool = True
    """False if a link is at fault, so that what comes in cannot be worked out."""
    links_off: list[Link] = field(default_factory=list)
    second_inputs: list[tuple[str, Link]] = field(default_factory=list)
    """With the label of the setting that names each, `Step[Column]` in formulas included."""
    when: When | None = None
    asks_about: set[str] = field(default_factory=set)
    """Steps whose facts its text uses."""
    names_used: set[str] = field(default_factory=set)
    """Folded names that may be parameters."""
    fed_by_handler: bool = False
    """It still runs, and its writes are still saved, after a failure."""
    aside: bool = False
    """All that it gets comes from a handler or an `error` exit, so it is never the chain's result."""
    conditional: bool = False
    """It, or a step that feeds it, has a `When`."""

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def is_source(self) -> bool:
        return self.action is not None and issubclass(self.action, Source)

    @property
    def is_handler(self) -> bool:
        return self.when is not None and self.when.is_handler

    @property
    def is_writer(self) -> bool:
        return self.action is not None and self.action.effect is Effect.WRITES and self.action.category in _OUTPUTS

    @property
    def finishes(self) -> bool:
        return self.action is Finish and not self.step.off

    @property
    def links(self) -> list[Link]:
        return [*self.inputs, *(link for _, link in self.second_inputs)]

    def given(self, label: str | None) -> GivenSetting | None:
        wanted = fold(label or "")
        return next((given for given in self.settings if wanted in (fold(given.label), given.spec.field)), None)

    def cell_of(self, *labels: str | None) -> CellRef:
        """The value of the first of these settings that the step has; else of its main one; else its action."""
        main = self.action.main_setting() if self.action else None
        given = next(filter(None, map(self.given, (*labels, main.name if main else None))), None)
        return given.setting.entry.cell if given else self.step.action.cell


class Plan(Struct, eq=False):
    chain: Chain
    steps: list[PlannedStep] = field(default_factory=list)
    by_name: dict[str, PlannedStep] = field(default_factory=dict)
    """By folded name."""
    readers: dict[tuple[str, str], list[PlannedStep]] = field(default_factory=dict)
    """By step and exit, once for each link."""
    problems: list[Problem] = field(default_factory=list)
    informants: set[PlannedStep] = field(default_factory=set)
    """The steps behind second inputs, such as lookup tables, which a preview never cuts short."""

    def step(self, name: str) -> PlannedStep:
        return self.by_name[fold(name)]

    def exactly(self, link: Link) -> Link:
        """A sound link as typed, in the form that planned steps hold."""
        giver = self.by_name.get(fold(link.step))
        is_main = giver and giver.action and fold(link.exit) == giver.action.main_exit
        return Link(giver.name if giver else INPUT, MAIN_EXIT if is_main else fold(link.exit))

    def is_read(self, step: str, exit: str) -> bool:
        """Whether an enabled step gets these rows, at once or through disabled ones."""
        return any(
            not reader.step.off or self.is_read(reader.name, "") for reader in self.readers.get((step, exit), ())
        )

    def upstream(self, target: PlannedStep) -> set[PlannedStep]:
        """The step and all that it depends on."""
        needed = {target}
        for planned in reversed(self.steps[: target.index + 1]):
            if planned not in needed:
                continue
            names = [link.step for link in planned.links] + list(planned.asks_about)
            for outcome in planned.when.outcomes if planned.when else ():
                if outcome.step:
                    names.append(outcome.step)
                else:
                    needed.update(self.steps[: planned.index])
            needed.update(self.by_name[fold(name)] for name in names if fold(name) in self.by_name)
        return needed
