"""Taking a file's slots through translation, a lot at a time."""

from collections.abc import Callable, Iterable, Iterator

from dragoman.formats.common.file import File
from dragoman.formats.common.slots import Part, Slot
from dragoman.formats.common.writer import FileWriter
from dragoman.plans import PAUSE, Pause, Plan, overlap
from dragoman.results import FileWarning
from dragoman.text.findings import DocumentTranslation

_SLOTS_IN_A_LOT, _LOTS_AT_ONCE = 1000, 2
_LOT_CHARACTERS = 500_000  # of the file. A slot holds its markup, parsed, until it is written

_Lot = list[tuple[Part, Slot]]
_Translated = Iterable[tuple[tuple[Part, Slot], DocumentTranslation]]


def translate_slots(
    file: File, target: str, translate: Callable[[list[str]], Plan[list[DocumentTranslation]]]
) -> Plan[tuple[bytes, list[FileWarning]]]:
    writer = FileWriter(file)

    def lots() -> Iterator[Plan[_Translated] | Pause]:
        lot: _Lot = []
        size = 0
        for part, slot in file.slots(target):
            lot.append((part, slot))
            size += slot.end - slot.start
            yield PAUSE
            if len(lot) == _SLOTS_IN_A_LOT or size > _LOT_CHARACTERS:
                yield translate_lot(lot)
                lot, size = [], 0
        yield translate_lot(lot)

    def translate_lot(lot: _Lot) -> Plan[_Translated]:
        results = yield from translate([slot.text for _, slot in lot])
        return zip(lot, results, strict=True)

    def write_lot(translated: _Translated) -> Plan[None]:
        for (part, slot), result in translated:
            writer.add(part, slot, result)
            yield PAUSE

    yield from overlap(lots(), write_lot, limit=_LOTS_AT_ONCE)
    return (yield from writer.finish()), writer.warnings
