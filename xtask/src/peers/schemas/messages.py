"""Generates messages from a JSON Schema, and mutates them."""

import json
from collections.abc import Iterator
from typing import Any

Json = Any
Path = tuple[str | int, ...]

# Chosen so that a generated message also meets the rules that come from prose.
STRINGS = {"data": "AA==", "blob": "AA==", "mimeType": "image/png", "uri": "file:///a", "resultType": "complete"}
LEAVES = {"integer": 1, "number": 0.5, "boolean": True, "null": None}
REPLACEMENTS: dict[str, Json] = {
    "null": None,
    "bool": False,
    "integer": 0,
    "fraction": 0.5,
    "negative": -1,
    "large": 2**53,
    "string": "?",
    "input_required": "input_required",
    "array": [],
    "100 strings": ["a"] * 100,
    "101 strings": ["a"] * 101,
    "object": {},
}


def generate(schema: Json, defs: Json, key: str = "", within: tuple[str, ...] = ()) -> list[Json]:
    """Values with every optional field, which together take every branch and every enum value."""
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return [] if name in within else generate(defs[name], defs, key, (*within, name))
    if "const" in schema:
        return [schema["const"]]
    if "enum" in schema:
        return schema["enum"]
    if "allOf" in schema:
        return [merge(*row) for row in rows([generate(part, defs, key, within) for part in schema["allOf"]])]
    if "anyOf" in schema:
        branches = [generate(branch, defs, key, within) for branch in schema["anyOf"]]
        objects = [values[0] for values in branches if values and isinstance(values[0], dict)]
        # The fields of two branches at once show whether we dispatch too eagerly.
        mixed = [{**other, **own} for own in objects for other in objects if other is not own]
        return [value for values in branches for value in values] + mixed
    kind = schema.get("type", "string")
    if isinstance(kind, list):
        return [value for one in kind for value in generate({"type": one}, defs, key)]
    if kind == "array":
        return [[item] for item in generate(schema.get("items", {}), defs, key, within)] or [[]]
    if kind == "object":
        fields = dict(schema.get("properties", {}))
        if isinstance(schema.get("additionalProperties"), dict):
            fields["key"] = schema["additionalProperties"]
        columns = {name: values for name, field in fields.items() if (values := generate(field, defs, name, within))}
        return [dict(zip(columns, row)) for row in rows(list(columns.values()))]
    return [STRINGS.get(key, "a") if kind == "string" else LEAVES[kind]]


def rows(columns: list[list[Json]]) -> list[list[Json]]:
    """Uses each value of each column at least once, without taking the product."""
    count = max(map(len, columns), default=1)
    return [[column[index % len(column)] for column in columns] for index in range(count)]


def merge(first: Json, *others: Json) -> Json:
    """Merges objects deeply; the later value wins."""
    for other in others:
        if isinstance(first, dict) and isinstance(other, dict):
            other = first | {key: merge(first.get(key), value) for key, value in other.items()}
        first = other
    return first


def mutate(value: Json, seen: set[tuple[Path, str]], path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Changes `value` in place, one position at a time, and yields where and how. Skips the parts in `seen`."""
    if not isinstance(value, dict | list) or (mark := (path, json.dumps(value, sort_keys=True))) in seen:
        return
    seen.add(mark)
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        here, original = (*path, key), value[key]
        if here == ("method",):  # It selects the schemas.
            continue
        if isinstance(value, dict):
            del value[key]
            yield here, "deleted"
        for name, replacement in REPLACEMENTS.items():
            value[key] = replacement
            yield here, name
        value[key] = original
        yield from mutate(original, seen, here)
