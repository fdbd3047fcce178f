"""Tracing a formula: which cells' text it may return, and what else it does with the text of cells."""

import re
from collections import deque
from itertools import groupby

from dragoman.formats.office.formulae import functions
from dragoman.formats.office.formulae.areas import LAST_COLUMN, LAST_ROW, Area, Placement, area_of, enclosing, reference
from dragoman.formats.office.formulae.budget import STEPS_TO_STORE, Budget, UntraceableError
from dragoman.formats.office.formulae.names import Names
from dragoman.formats.office.formulae.tokens import Token, specifiers, tokens, unquoted
from dragoman.formats.office.formulae.values import (
    ANY_TEXT,
    NUMBER,
    Making,
    Match,
    Uses,
    Value,
    cells,
    either,
    literals,
    referred,
)

_MAX_CHARACTERS, _MAX_DEPTH = 2**15, 100  # Excel allows 8,192 characters, and 64 levels of functions
_MAX_NUMBER = 2 * LAST_ROW  # numbers matter only as counts of rows and columns
_EQUALITIES, _ORDERINGS, _ARITHMETIC = ("=", "<>"), ("<", ">", "<=", ">="), ("+", "-", "*", "/", "^")
_OPERATORS = (*_EQUALITIES, *_ORDERINGS, *_ARITHMETIC, "&")
_SEPARATORS, _CLOSERS = (",", ";"), (")", "}")
# A defined name's relative references move with the cell that uses it, which may be any.
_ANYWHERE = Placement("", (0, LAST_ROW), (0, LAST_COLUMN))
_ON_SOME_SHEET = re.compile(
    r"(?i).*!(\$?[A-Z]{1,3}\$?\d{1,7}(?::\$?[A-Z]{1,3}\$?\d{1,7})?|\$?[A-Z]{1,3}:\$?[A-Z]{1,3})"
)
_COLUMN = re.compile(r"(?i)\$?([A-Z]{1,3})\$?")


class Tracer:
    """Traces the formulae of one workbook, and collects their `uses` of text."""

    def __init__(self, names: Names, budget: Budget) -> None:
        self.names, self.budget, self.uses = names, budget, Uses()
        self.everywhere = cells(*map(Area, names.sheets))
        self._defined: dict[str, Value] = {}
        self.uses.headings = {name for table in names.tables.values() for _, name in table.columns.values()}

    def trace(self, formula: str, placement: Placement, depth: int = 0) -> Value:
        if len(formula) > _MAX_CHARACTERS:
            raise UntraceableError
        value = _Formula(self, formula, placement).whole(depth)
        self.budget.spend(STEPS_TO_STORE)
        return value

    def defined(self, name: str, depth: int = 0) -> Value:
        """Return what a name stands for. One that isn't defined may be a variable of LET or LAMBDA."""
        if name in self.names.tables:
            return referred(self.names.tables[name].reference(set(), []))
        if name not in self.names.definitions:
            return ANY_TEXT
        if name not in self._defined:
            self._defined[name] = self.everywhere._replace(making=Making.ANY)  # for a name that refers to itself
            values = [self.trace(formula, _ANYWHERE, depth + 1) for formula in self.names.definitions[name]]
            self._defined[name] = values[0] if len(values) == 1 else either(values)
        return self._defined[name]

    def structured(self, spelt: str) -> Value:
        """Return the cells of a reference such as `Costs[Price]`. Without a table's name, it may be any table's."""
        name, bracket, rest = spelt.partition("[")
        keywords, columns = specifiers(bracket + rest)
        named = self.names.tables.get(name.casefold())
        values = []
        for table in [named] if named else self.names.tables.values():
            self.budget.spend(1 + len(columns))
            spellings = [spelling.casefold() for column in columns for spelling in (column, column.strip())]
            found = [table.columns[spelling] for spelling in spellings if spelling in table.columns]
            self.uses.named.update(heading for _, heading in found)
            if found or named or not columns:
                values.append(referred(table.reference(keywords, [number for number, _ in found])))
        return values[0] if len(values) == 1 else either(values)

    def indirect(self, arguments: functions.Arguments, sheet: str, depth: int) -> Value:
        """Return the cells that INDIRECT may lead to. A calculated address may name any, but for what it spells out."""
        self.uses.read |= either(arguments).areas
        if len(arguments) == 1 and len(texts := arguments[0].literals) == 1 and arguments[0] == literals(*texts):
            return self.trace(min(texts), Placement(sheet), depth + 1)
        address = arguments[0]
        if len(arguments) == 1 and (found := _ON_SOME_SHEET.fullmatch(address.ending)):  # "'"&A2&"'!B5"
            return cells(*(area_of(found[1], one) for one in self.names.sheets))
        is_joined = len(arguments) == len(address.literals) == 1 and address.making is Making.JOINED
        if is_joined and not address.areas and (found := _COLUMN.fullmatch(min(address.literals))):  # "B"&ROW()
            return cells(*(area_of(f"{found[1]}:{found[1]}", one) for one in self.names.sheets_in(sheet)))
        self.uses.addresses.append(address)
        return self.everywhere._replace(ending=address.ending)


class _Formula:
    """A parser by recursive descent, which gives a `Value` for each part in the place of a tree."""

    def __init__(self, tracer: Tracer, formula: str, placement: Placement) -> None:
        self._tracer, self._uses, self._placement = tracer, tracer.uses, placement
        self._tokens = deque(tokens(formula))
        tracer.budget.spend(len(self._tokens))

    def whole(self, depth: int) -> Value:
        values = self._list(depth)
        if self._tokens:
            raise UntraceableError
        return values[0] if len(values) == 1 else either(values)

    def _next(self) -> str:
        return self._tokens[0][0] if self._tokens else ""

    def _take(self, *signs: str) -> str:
        return self._tokens.popleft()[0] if self._next() in signs else ""

    def _list(self, depth: int) -> list[Value]:
        """Read expressions with separators between them, up to a closing bracket or the end."""
        if depth > _MAX_DEPTH:
            raise UntraceableError
        values = [self._expression(depth)]
        while self._take(*_SEPARATORS):
            values.append(self._expression(depth))
        return values

    def _enclosed(self, depth: int) -> list[Value]:
        values = self._list(depth + 1)
        if not self._take(*_CLOSERS):
            raise UntraceableError
        return values

    def _expression(self, depth: int) -> Value:
        if self._next() in ("", *_SEPARATORS, *_CLOSERS):
            return functions.OMITTED
        operands, operators = [self._operand(depth)], []
        while operator := self._take(*_OPERATORS):
            operators.append(operator)
            operands.append(self._operand(depth))
        for level in (_ARITHMETIC, ("&",), (*_EQUALITIES, *_ORDERINGS)):  # by precedence
            if operators:
                operands, operators = self._applied(level, operands, operators)
        return operands[0]

    def _applied(
        self, level: tuple[str, ...], operands: list[Value], operators: list[str]
    ) -> tuple[list[Value], list[str]]:
        results, remaining = operands[:1], []
        for operator, operand in zip(operators, operands[1:], strict=True):
            if operator in level:
                results.append(self._operation(results.pop(), operator, operand))
            else:
                results.append(operand)
                remaining.append(operator)
        return results, remaining

    def _operation(self, left: Value, operator: str, right: Value) -> Value:
        self._tracer.budget.spend(sum(len(value.areas) + len(value.literals) for value in (left, right)))
        if operator == "&":
            if right == literals(""):  # this only turns a blank into a text
                return either([left])
            ending = min(right.literals) if len(right.literals) == 1 and right == literals(*right.literals) else ""
            return functions.call("CONCAT", [left, right], self._uses)._replace(ending=ending)
        if operator in _ARITHMETIC:
            self._uses.coerced |= left.areas | right.areas
        else:  # the keys are kept, so they should be the side with fewer cells
            keys, searched = sorted([right, left], key=lambda value: sum(area.size for area in value.areas))
            self._uses.search(searched, keys, Match.EQUAL if operator in _EQUALITIES else Match.ORDERED)
        return NUMBER

    def _operand(self, depth: int) -> Value:
        """Read a value with its signs, and with the operators that make one reference of several."""
        signs = ""
        while sign := self._take("+", "-", "@"):
            signs += sign
        value = self._primary(depth)
        while self._next() not in ("", *_OPERATORS, *_SEPARATORS, *_CLOSERS):
            if self._take("%"):
                signs += "-"
            elif self._take("#"):  # all the results of the formula in a cell
                value = either([value])
            elif self._take(":"):
                value = self._spanned(value, self._primary(depth))
            else:  # an intersection, or the arguments of a LAMBDA
                is_call, other = self._next() == "(" and not value.reference, self._primary(depth)
                value = functions.call("", [value, other], self._uses) if is_call else either([value, other])
            self._tracer.budget.spend(len(value.areas))
        if "-" not in signs:
            return value
        self._uses.coerced |= value.areas
        return Value(number=-value.number) if signs == "-" and value.number is not None else NUMBER

    def _spanned(self, first: Value, last: Value) -> Value:
        if not first.areas or not last.areas:
            return self._tracer.everywhere
        by_sheet = groupby(sorted(first.areas | last.areas), key=lambda area: area.sheet)
        return cells(*(enclosing(list(areas)) for _, areas in by_sheet))

    def _primary(self, depth: int) -> Value:
        sheet = None
        while self._tokens and self._tokens[0].lastgroup == "sheet":
            sheet = unquoted(self._tokens.popleft()[0][:-1])
        if not self._tokens:
            raise UntraceableError
        token = self._tokens.popleft()
        if token.lastgroup == "function":
            value = self._call(token[0][:-1].upper(), self._enclosed(depth), depth)
        elif token[0] in ("(", "{"):
            values = self._enclosed(depth)
            value = values[0] if len(values) == 1 else either(values)
        elif sheet and "[" in sheet:  # in another workbook
            value = ANY_TEXT
        else:
            value = self._atom(token, sheet, depth)
        self._tracer.budget.spend(len(value.literals) + STEPS_TO_STORE * len(value.areas))
        return value

    def _atom(self, token: Token, sheet: str | None, depth: int) -> Value:
        match token.lastgroup:
            case "cells" if token[0].casefold() not in self._tracer.names.definitions:
                sheets = self._tracer.names.sheets_in(sheet or self._placement.sheet)
                found = [reference(token[0], self._placement._replace(sheet=one)) for one in sheets]
                return referred(found[0]) if len(found) == 1 else cells(*(one.area for one in found))
            case "string":
                return literals(unquoted(token[0]))
            case "number":
                return Value(number=float(token[0])) if float(token[0]) < _MAX_NUMBER else NUMBER
            case "name" if token[0].upper() in ("FALSE", "TRUE"):
                return Value(number=token[0].upper() == "TRUE")
            case "name" | "cells":  # YTD2020 is a name, since a sheet has no such column
                return self._tracer.defined(token[0].casefold(), depth)
            case "table":
                return self._tracer.structured(token[0])
            case "error":
                return NUMBER
        raise UntraceableError

    def _call(self, spelt: str, arguments: list[Value], depth: int) -> Value:
        name = spelt.removeprefix("_XLFN.").removeprefix("_XLWS.")
        if name == "INDIRECT":
            return self._tracer.indirect(arguments, self._placement.sheet, depth)
        if name == "OFFSET":
            self._uses.coerced |= either(arguments[1:]).areas
            return functions.offset(arguments) if arguments[0].areas else self._tracer.everywhere
        if name in ("FALSE", "TRUE"):
            return Value(number=name == "TRUE")
        return functions.call(name, arguments, self._uses)
