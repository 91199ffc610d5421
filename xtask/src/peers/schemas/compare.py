"""Tests our MCP schemas against the specification's: python compare.py OURS_DIR SPEC_SCHEMA_DIR"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import jsonschema_rs
from messages import Json, generate, merge, mutate

MODERN = "2026-07-28"
REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", MODERN]
FORMATS = {
    "byte": lambda text: len(text) % 4 == 0 and bool(re.fullmatch(r"[A-Za-z0-9+/]*={0,2}", text)),
    "media-type": lambda text: "/" in text,
}

# Each pattern is matched against "REVISION CASE: we VERDICT PATH = MUTATION".
TEXT = "(string|input_required)"
DELIBERATE = {
    rf".* reject .*(content(\.0)?\.data|\.blob) = {TEXT}": "prose: binary data is base64",
    rf".* reject .*content(\.0)?\.mimeType = {TEXT}": "prose: media has a MIME type",
    rf".* roots/list result: we reject .*\.uri = {TEXT}": "prose: a root is a file:// URI",
    r"202[45].* reject result\.completion\.values = 101 strings": "prose: at most 100 completions",
    r"2026.* reject result\.resultType = string": "prose: a result is complete or needs input",
    r"2026\S+ (?!tools/call|prompts/get|resources/read).* reject result\.resultType = input_required":
        "prose: only three methods may need input",
    r"2026\S+ (tools/call|prompts/get|resources/read) result: we reject result\.resultType = input_required":
        "prose: input_required comes with inputRequests or requestState",
    r"2026.* reject params\._meta\.\S+/clientInfo = deleted": "prose: a request should name the client",
    r"2026.* reject result\._meta(\.\S+/serverInfo = deleted| = deleted| = object)":
        "prose: a result should name the server",
    r".* error: we accept id = (null|deleted)": "JSON-RPC: the request's id may have been unreadable",
    r"2025-11-25 notifications/cancelled call: we accept params = deleted": "absent params count as empty",
    r".* elicitation/create result: we accept (result\.)?content\.key = fraction":
        "schema.ts allows any number, and forms can ask for one",
    r"2026.* accept .*([cC]apabilities\.\S+|\.metadata)\.key(\.0)? = (null|fraction)":
        "schema.ts allows null and any number in a JSONValue",
    r"2026.* accept params\.inputResponses\.key\b.*": "the loader checks each against the method that it answers",
}

Check = Callable[[Json], bool]


@dataclass
class Case:
    samples: list[Json]
    theirs: Check
    ours: Check


def prune(node: Json, revision: str) -> Json:
    """Drops what the revision does not have, as the loader does."""

    def kept(child: Json) -> bool:
        return not isinstance(child, dict) or child.get("x-since", "") <= revision <= child.get("x-until", "9")

    if isinstance(node, dict):
        return {key: prune(child, revision) for key, child in node.items() if kept(child)}
    return [prune(child, revision) for child in node if kept(child)] if isinstance(node, list) else node


def load_ours(directory: Path, revision: str) -> tuple[Json, Json]:
    merged: Json = {"$defs": {}, "methods": {}}
    for file in sorted(directory.glob("*.json")):
        for section, members in json.loads(file.read_text()).items():
            if twice := merged[section].keys() & members.keys():
                sys.exit(f"{file.name} defines {sorted(twice)} again")
            merged[section] |= prune(members, revision)
    return merged["$defs"], merged["methods"]


def load_theirs(directory: Path, revision: str) -> Json:
    # The older revisions use draft 7, but no keyword whose meaning has changed.
    text = (directory / revision / "schema.json").read_text()
    return json.loads(text.replace("#/definitions/", "#/$defs/").replace('"definitions":', '"$defs":'))["$defs"]


def ref(name: str) -> Json:
    return {"$ref": f"#/$defs/{name}"}


def at(key: str, *schemas: Json) -> Json:
    return {"type": "object", "properties": {key: {"allOf": list(schemas)}}}


def if_equal(key: str, value: Json, then: Json, otherwise: Json) -> Json:
    return {"if": {"required": [key], "properties": {key: {"const": value}}}, "then": then, "else": otherwise}


def cases(ours_dir: Path, spec_dir: Path, revision: str) -> Iterator[tuple[str, Case]]:
    """Pairs their schemas with ours, put together as the loader does."""
    defs, methods = load_ours(ours_dir, revision)
    spec = load_theirs(spec_dir, revision)

    def case(theirs: list[Json], ours: list[Json], sources: list[Json] | None = None) -> Case:
        return Case(
            [sample for source in sources or [{"allOf": theirs}] for sample in generate(source, spec)],
            jsonschema_rs.Draft202012Validator({"$defs": spec, "allOf": theirs}, validate_formats=False).is_valid,
            jsonschema_rs.Draft202012Validator(
                {"$defs": defs, "allOf": ours}, formats=FORMATS, validate_formats=True
            ).is_valid,
        )

    names = {
        method: name
        for name, schema in spec.items()
        if (method := schema.get("properties", {}).get("method", {}).get("const")) and name != "ClientNotification"
    }
    if differing := names.keys() ^ methods.keys():
        sys.exit(f"{revision}: only one side has {sorted(differing)}")
    success = ref("JSONRPCResultResponse" if "JSONRPCResultResponse" in spec else "JSONRPCResponse")
    for method, name in names.items():
        entry, kind = methods[method], "Request" if name.endswith("Request") else "Notification"
        if ("result" in entry) != (kind == "Request"):
            sys.exit(f"{revision}: {method} must have a result if and only if it is a request")
        # These travel in inputRequests and inputResponses, without an envelope.
        bare = revision == MODERN and ref(name) in spec["InputRequest"]["anyOf"]
        meta = [ref("RequestMeta")] if revision == MODERN and kind == "Request" else []
        if bare:
            call = case([ref(name)], [at("params", entry["params"])])
        else:
            call = case([ref(f"JSONRPC{kind}"), ref(name)], [ref(kind), at("params", entry["params"], *meta)])
        call.ours = lambda message, check=call.ours: check({"params": {}} | message)
        yield f"{method} call", call
        if kind == "Notification":
            continue
        result = name.removesuffix("Request") + "Result"
        theirs, ours = ref(result if result in spec else "EmptyResult"), entry["result"]
        if bare:
            yield f"{method} result", case([theirs], [ours])
            continue
        sources = [theirs]
        if "InputRequiredResult" in json.dumps(spec.get(f"{result}Response")):
            sources.append({"allOf": [ref("InputRequiredResult"), at("resultType", {"const": "input_required"})]})
            # Their anyOf accepts any result that has a resultType, so it is read as a dispatch.
            theirs = if_equal("resultType", "input_required", ref("InputRequiredResult"), theirs)
        if revision == MODERN and entry.get("x-may-need-input"):
            ours = if_equal("resultType", "input_required", ref("InputRequired"), ours)
        yield f"{method} result", case(
            [success, at("result", theirs)],
            [ref("Success"), at("result", ref("Result"), ours)],
            [{"allOf": [success, at("result", source)]} for source in sources],
        )
    failure = ref("JSONRPCErrorResponse" if "JSONRPCErrorResponse" in spec else "JSONRPCError")
    theirs, sources = [failure], [failure]
    if urls := spec.get("URLElicitationRequiredError"):
        theirs.append(at("error", if_equal("code", -32042, urls["properties"]["error"], {})))
        sources.append(urls)
    yield "error", case(theirs, [ref("Failure")], sources)
    if unsupported := spec.get("UnsupportedProtocolVersionError"):
        data = unsupported["properties"]["error"]["allOf"][1]["properties"]["data"]
        yield "unsupported version", case([data], [ref("UnsupportedVersionData")])


def compare(case: Case, foreign: list[Json]) -> Iterator[str | None]:
    """Yields, for each message compared, the disagreement if there is one."""
    if not case.theirs(case.samples[0]):
        yield "the generated message is invalid"
    # Other revisions' messages, given what this one requires, show that unknown fields are free.
    grafts = [merge(case.samples[0], sample) for sample in foreign]
    seen: set = set()
    for sample in case.samples + grafts:
        message = json.loads(json.dumps(sample))
        valid = case.theirs(message)
        if case.ours(message) != valid:
            yield f"we {'reject' if valid else 'accept'} {json.dumps(message)}"
        elif not valid:
            yield None
        else:
            yield None
            for path, mutation in mutate(message, seen):
                ours = case.ours(message)
                agreed = ours == case.theirs(message)
                yield None if agreed else f"we {'accept' if ours else 'reject'} {'.'.join(map(str, path))} = {mutation}"


def main(ours_dir: Path, spec_dir: Path) -> int:
    everything = {revision: dict(cases(ours_dir, spec_dir, revision)) for revision in REVISIONS}
    found: list[str] = []
    for revision, own in everything.items():
        count = 0
        for name, case in own.items():
            others = [other[name] for other in everything.values() if other is not own and name in other]
            outcomes = list(compare(case, [sample for other in others for sample in other.samples]))
            count += len(outcomes)
            found += [f"{revision} {name}: {outcome}" for outcome in dict.fromkeys(outcomes) if outcome]
        print(f"{revision}: {count} messages compared")
    errors = [line for line in found if not any(re.fullmatch(pattern, line) for pattern in DELIBERATE)]
    for pattern, reason in DELIBERATE.items():
        if not any(re.fullmatch(pattern, line) for line in found):
            errors.append(f"this deliberate difference matches nothing: {reason}")
    for error in errors:
        print(error, file=sys.stderr)
    return 1 if errors else 0


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
