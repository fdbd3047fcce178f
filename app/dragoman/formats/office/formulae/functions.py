"""What Excel's functions do with the text in their arguments. One that isn't known here is taken to read all of it."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from functools import partial
from itertools import chain, repeat

from dragoman.formats.office.formulae.areas import LAST_COLUMN, LAST_ROW, Area
from dragoman.formats.office.formulae.values import (
    NUMBER,
    Making,
    Match,
    Uses,
    Value,
    cells,
    either,
    literals,
)

Arguments = Sequence[Value]
OMITTED = Value(number=0)  # an argument that is left empty, which counts as 0


class _Role(Enum):
    IGNORED = auto()  # one text is as good as another
    NUMBER = auto()
    SHOWN = auto()  # it may be returned as it is
    READ = auto()


# The role of each argument. The last holds for any further ones.
_ROLES_BY_NAMES = {
    "AGGREGATE AREAS AVEDEV AVERAGE AVERAGEA COLUMN COLUMNS CORREL COUNT COUNTA COUNTBLANK COVAR COVARIANCE.P "
    "COVARIANCE.S DEVSQ ERROR.TYPE FREQUENCY GEOMEAN HARMEAN INTERCEPT IRR ISBLANK ISERR ISERROR ISFORMULA ISLOGICAL "
    "ISNA ISNONTEXT ISNUMBER ISREF ISTEXT KURT MAX MAXA MEDIAN MIN MINA MODE MODE.SNGL N NPV PEARSON PRODUCT ROW ROWS "
    "RSQ SKEW SLOPE STDEV STDEV.P STDEV.S STDEVP SUBTOTAL SUM SUMPRODUCT SUMSQ TYPE VAR VAR.P VAR.S VARP": [
        _Role.IGNORED
    ],
    "LARGE PERCENTILE PERCENTILE.EXC PERCENTILE.INC PERCENTRANK QUARTILE QUARTILE.EXC QUARTILE.INC SMALL TRIMMEAN": [
        _Role.IGNORED,
        _Role.NUMBER,
    ],
    "RANK RANK.AVG RANK.EQ": [_Role.NUMBER, _Role.IGNORED, _Role.NUMBER],
    "ABS AND CEILING CEILING.MATH DATE DATEDIF DATEVALUE DAY DAYS DAYS360 EDATE EOMONTH EVEN EXP FALSE FLOOR "
    "FLOOR.MATH FV HOUR INT IPMT ISEVEN ISODD ISOWEEKNUM LN LOG LOG10 MINUTE MMULT MOD MONTH MROUND NA NETWORKDAYS NOT "
    "NOW NPER ODD OR PI PMT POWER PPMT PV QUOTIENT RAND RANDBETWEEN RATE ROUND ROUNDDOWN ROUNDUP SECOND SEQUENCE SIGN "
    "SQRT TIME TIMEVALUE TODAY TRUE TRUNC VALUE WEEKDAY WEEKNUM WORKDAY XIRR XNPV XOR YEAR YEARFRAC": [_Role.NUMBER],
    "CHOOSE IF": [_Role.NUMBER, _Role.SHOWN],
    "HSTACK IFERROR IFNA IFS SINGLE T TRANSPOSE VSTACK": [_Role.SHOWN],
    "CHOOSECOLS CHOOSEROWS DROP TAKE TOCOL TOROW": [_Role.SHOWN, _Role.NUMBER],
    "FILTER": [_Role.SHOWN, _Role.NUMBER, _Role.SHOWN],
    "SORTBY": [_Role.SHOWN, _Role.READ],
    "CODE EXACT LEN UNICODE": [_Role.READ],
}
_ROLES = {name: roles for names, roles in _ROLES_BY_NAMES.items() for name in names.split()}


def call(name: str, arguments: Arguments, uses: Uses) -> Value:
    """Note what a function does with its arguments, and return what its result may be."""
    if name in _SEARCHES and len(arguments) >= 2:
        return _SEARCHES[name](arguments, uses)
    if name not in _ROLES:
        result = either(arguments, Making.JOINED if name in ("CONCAT", "CONCATENATE") else Making.ANY)
        uses.read |= result.areas
        return result
    roles, shown = _ROLES[name], []
    for role, argument in zip(chain(roles, repeat(roles[-1])), arguments, strict=False):
        if role is _Role.SHOWN:
            shown.append(argument)
        elif role is _Role.NUMBER:
            uses.coerced |= argument.areas
        elif role is _Role.READ:
            uses.read |= argument.areas
    return either(shown)


def _is_literal(arguments: Arguments, index: int, numbers: Sequence[int], *, if_absent: bool) -> bool:
    return arguments[index].number in numbers if index < len(arguments) else if_absent


def _match(is_exact: bool) -> Match:
    return Match.EQUAL if is_exact else Match.ORDERED


def _table_lookup(arguments: Arguments, uses: Uses, *, is_vertical: bool) -> Value:
    key, table, *rest = arguments
    searched = result = either([table])
    if table.reference:
        line = table.reference.column if is_vertical else table.reference.row
        searched = cells(line(0))
        if rest and rest[0].number:
            result = cells(line(int(rest[0].number) - 1))
    uses.search(searched, key, _match(_is_literal(arguments, 3, [0], if_absent=False)))
    uses.coerced |= either(rest).areas
    return result


def _lookup(arguments: Arguments, uses: Uses) -> Value:
    uses.search(arguments[1], arguments[0], Match.ORDERED)
    keys, results = arguments[1].reference, arguments[-1].reference
    if len(arguments) < 3 or not keys or not results or results.area.size >= keys.area.size:
        return either(arguments[-1:])
    area, length = results.area, keys.area.size - 1  # results that are too few are taken to go on, down or across
    return cells(area._replace(bottom=area.bottom + length), area._replace(right=area.right + length))


def _index(arguments: Arguments, uses: Uses) -> Value:
    table, *numbers = arguments
    uses.coerced |= either(numbers).areas
    if table.reference and len(numbers) == 2 and numbers[1].number:
        return cells(table.reference.column(int(numbers[1].number) - 1))
    return either([table])


def _position(arguments: Arguments, uses: Uses) -> Value:
    uses.search(arguments[1], arguments[0], _match(_is_literal(arguments, 2, [0], if_absent=False)))
    return NUMBER


def _modern_lookup(arguments: Arguments, uses: Uses, *, modes: int) -> Value:
    """Trace XLOOKUP or XMATCH, whose match mode and search mode are the arguments from `modes` on."""
    is_exact = _is_literal(arguments, modes, [0, 2], if_absent=True)
    is_linear = _is_literal(arguments, modes + 1, [0, 1, -1], if_absent=True)
    uses.search(arguments[1], arguments[0], _match(is_exact and is_linear))
    return either(arguments[2:modes])


def _criteria(arguments: Arguments, uses: Uses, *, first: int) -> Value:
    """Trace a function that has pairs of a range and a criterion, from the argument `first` on."""
    for searched, criterion in zip(arguments[first::2], arguments[first + 1 :: 2], strict=False):
        uses.search(searched, criterion)
    return NUMBER


def _switch(arguments: Arguments, uses: Uses) -> Value:
    uses.search(arguments[0], either(arguments[1:-1:2]))
    return either([*arguments[2::2], arguments[-1]])


def _find(arguments: Arguments, uses: Uses) -> Value:
    """Trace FIND or SEARCH. A text that lacks what is sought gives the same error as any other that lacks it."""
    sought, within, *rest = arguments
    is_literal = bool(sought.literals) and sought == literals(*sought.literals)
    if is_literal and not rest and not set("".join(sought.literals)) & set("*?~"):
        uses.search(within, literals(*(f"*{text}*" for text in sought.literals)))
    else:
        uses.read |= either(arguments).areas
    return NUMBER


def _link(arguments: Arguments, uses: Uses) -> Value:
    uses.read |= arguments[0].areas
    return either(arguments[1:])


_SEARCHES: dict[str, Callable[[Arguments, Uses], Value]] = {
    "VLOOKUP": partial(_table_lookup, is_vertical=True),
    "HLOOKUP": partial(_table_lookup, is_vertical=False),
    "LOOKUP": _lookup,
    "INDEX": _index,
    "MATCH": _position,
    "XLOOKUP": partial(_modern_lookup, modes=4),
    "XMATCH": partial(_modern_lookup, modes=2),
    **dict.fromkeys(["AVERAGEIF", "COUNTIF", "COUNTIFS", "SUMIF"], partial(_criteria, first=0)),
    **dict.fromkeys(["AVERAGEIFS", "MAXIFS", "MINIFS", "SUMIFS"], partial(_criteria, first=1)),
    "SWITCH": _switch,
    "FIND": _find,
    "SEARCH": _find,
    "HYPERLINK": _link,
}


def offset(arguments: Arguments) -> Value:
    """Return the cells that OFFSET may lead to. Along an axis whose numbers are calculated, that is all of them."""
    start, rows, columns, height, width = [*arguments, *[OMITTED] * 4][:5]
    if not start.reference:
        return cells(*(Area(area.sheet) for area in start.areas))
    area = start.reference.area
    top, bottom = _moved(area.top, area.bottom, rows.number, height.number) or (1, LAST_ROW)
    left, right = _moved(area.left, area.right, columns.number, width.number) or (1, LAST_COLUMN)
    return cells(Area(area.sheet, top, left, bottom, right))


def _moved(first: int, last: int, distance: float | None, length: float | None) -> tuple[int, int] | None:
    if distance is None or length is None or length < 0:
        return None
    return first + int(distance), last + int(distance) + max(int(length) - 1, 0)
