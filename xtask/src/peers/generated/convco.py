"""Judges configurations by the schema that was generated for convco 0.7.0, in the working directory."""

import json
from pathlib import Path

from jsonschema import Draft202012Validator

schema = json.loads(Path("out/config.schema.json").read_text())
Draft202012Validator.check_schema(schema)
validator = Draft202012Validator(schema)

# As `convco config --default` does, this gives every key, with null for those that have no default.
good = {key: about.get("default") for key, about in schema["properties"].items() if key != "$schema"}
good["types"] = [{"type": "feat", "increment": "Minor", "section": "Features", "hidden": False}, {"type": "a", "section": "A"}]
good["description"] = {"length": {"min": 10, "max": None}}
good["initialBumpVersion"] = "0.1.0"
good["ignoreMessagePattern"] = []
validator.validate(good)

BAD = [
    {"types": 5},
    {"types": [{"type": "feat"}]},
    {"types": [{"type": "feat", "section": "A", "increment": "Huge"}]},
    {"lineLength": -1},
    {"lineLength": None},
    {"issuePrefixes": [[]]},
    {"description": {"length": {"min": -1}}},
]
for bad in BAD:
    assert not validator.is_valid(bad), f"the schema accepts {bad}"
print(f"convco's schema: jsonschema accepts every key at its default, and refuses {len(BAD)} bad files")
