"""The Book that is a file on disk."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from pathlib import Path

from ..model.book import NamedArea, Saved
from ..model.cells import Area, Grid
from ..model.changes import Change
from ..model.problems import ChainsheetError, Refused
from ..values.publishing import Publication, explaining_write_faults
from .in_use import why_in_use
from .package import Package
from .reading import CellReader
from .rules import USE_A_COPY
from .workbook import Workbook
lazy from .applying import apply_changes
lazy from .batch import Batch

_GRIDS_KEPT = 8


class FileBook:
    """Reads see the file as it was when opened or last saved. With `output`, saves go there instead."""

    def __init__(self, path: Path, output: Path | None = None) -> None:
        self._path = Path(path).absolute()
        self._open(Package(self._path))
        is_copy = output is not None and Path(output).resolve() != self._path.resolve()
        self._target = Path(output).absolute() if output and is_copy else self._path
        self._heeds_protection = not is_copy
        self._was_in_use = bool(self._why_in_use())
        if self._target.suffix.lower() != self._path.suffix.lower():
            raise Refused(f"Excel would not open the copy {self._target.name}. End its name with {self._path.suffix}.")

    @property
    def path(self) -> Path:
        return self._path

    @property
    def live(self) -> bool:
        return False

    def sheet_names(self) -> list[str]:
        return [sheet.name for sheet in self._workbook.worksheets()]

    def named_areas(self) -> list[NamedArea]:
        return self._workbook.named_areas()

    def formula_of(self, name: str) -> str:
        return self._workbook.formula_of(name)

    def read_grid(self, sheet: str, area: Area | None = None) -> Grid:
        return self._grid(sheet, area)

    def data_file(self, sheet: str) -> Path:
        self._workbook.worksheet(sheet)
        return self._package.path

    def refresh(self) -> None:
        """Read the file again, to see what others have saved in it since."""
        package = Package(self._package.path)
        if package.content != self._package.content:
            self._open(package)

    def check(self, changes: Sequence[Change]) -> None:
        if reason := self._why_in_use():
            raise Refused(f"{reason} Close it, or run from the ribbon, {USE_A_COPY}")
        self._was_in_use = False
        try:
            Publication(self._target).discard()
        except ChainsheetError as error:
            raise Refused(f"{error.message} To write a copy, use --output.") from error
        self._drafted(changes, is_rehearsal=True)

    def apply(self, changes: Sequence[Change]) -> Saved:
        if self._was_in_use:
            self.check([])
        if not changes and self._target == self._package.path:
            return Saved(self._target)
        batch, content = self._drafted(changes, is_rehearsal=False), io.BytesIO()
        batch.finished().write(content)
        wanted = self._target
        copies = _free_copies(wanted)
        while not self._publish(content.getvalue()):
            self._target = next(copies)
        if self._target != wanted:
            left_alone = f"{wanted.name} was changed or opened meanwhile, so it was left alone."
            batch.notes.insert(0, f"{left_alone} The results are in {self._target}.")
        self._open(Package(self._target, content.getvalue()))
        return Saved(self._target, " ".join(dict.fromkeys(batch.notes)))

    def _open(self, package: Package) -> None:
        self._package, self._workbook = package, Workbook(package)
        # A run reads its log twice: to rehearse the save, and to make it.
        self._grid = lru_cache(_GRIDS_KEPT)(CellReader(self._workbook).grid)

    def _drafted(self, changes: Sequence[Change], is_rehearsal: bool) -> Batch:
        batch = Batch(self._package, self._heeds_protection, is_rehearsal)
        if signatures := batch.draft.related("", "origin"):
            if self._heeds_protection:
                raise Refused(
                    f"{self._path.name} is signed, and any change would void that. Remove the signature, {USE_A_COPY}"
                )
            batch.draft.drop_related(signatures[0], "signature")
            batch.draft.drop_related("", "origin")
            batch.notes.append(f"The copy {self._target.name} does not carry the workbook's digital signature.")
        sharing = batch.workbook.root.find("{*}fileSharing")
        if self._heeds_protection and sharing is not None and {"reservationPassword", "hashValue"} & {*sharing.attrib}:
            raise Refused(f"{self._path.name} is protected by a password to modify. Run from the ribbon, {USE_A_COPY}")
        apply_changes(batch, changes)
        return batch

    def _publish(self, content: bytes) -> bool:
        """Save, unless that would overwrite what somebody else has done or is doing."""
        publication = Publication(self._target, None if self._target == self._path else self._path)
        try:
            with explaining_write_faults(self._target):
                publication.temporary.write_bytes(content)
            return publication.publish(unless=lambda: bool(self._why_in_use()) or self._changed_on_disk())
        finally:
            publication.discard()

    def _why_in_use(self) -> str | None:
        return why_in_use(self._target) or why_in_use(self._target.resolve())

    def _changed_on_disk(self) -> bool:
        try:
            return self._target == self._package.path and self._target.read_bytes() != self._package.content
        except OSError:
            return True


def original_of_copy(path: Path) -> Path | None:
    """The workbook whose results went to this file, if it is named as such copies are."""
    found = re.fullmatch(r"(.+) \(results(?: \d+)?\)", path.stem)
    return path.with_stem(found[1]) if found else None


def _free_copies(path: Path) -> Iterator[Path]:
    stems = (f"{path.stem} (results{f' {number}' * (number > 1)})" for number in count(1))
    return (copy for copy in map(path.with_stem, stems) if not copy.exists())
