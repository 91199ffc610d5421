"""Gives the generated schemas to validators that others wrote. The argument is the repository's root."""

import json
import sys
import tomllib
from pathlib import Path

from jsonschema import Draft7Validator, Draft202012Validator
from openapi_spec_validator import OpenAPIV31SpecValidator

GOOD = "[output]\nwidth = 100\nstyle = 'fancy'\n[[mirrors]]\nurl = 'a'"
BAD = ["output.width = 'wide'", "output.style = 'loud'", "output.widht = 1", "colour = true", "[[mirrors]]\nurl = 1", "output.width = -1", "tags = [1]"]


def configuration() -> None:
    schema = json.loads(Path("out/config.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    validator.validate(tomllib.loads(GOOD))
    for text in BAD:
        assert not validator.is_valid(tomllib.loads(text)), f"the schema accepts {text}"
    print(f"config schema: jsonschema accepts a good file and refuses {len(BAD)} bad ones")


def registries(root: Path) -> None:
    schema = json.loads((root / "docs/upheld.schema.json").read_text())
    Draft7Validator.check_schema(schema)
    validator = Draft7Validator(schema)
    files = [root / "cli/upheld.toml", *root.glob("fixtures/published/*/upheld.toml")]
    for file in files:
        validator.validate(tomllib.loads(file.read_text()))
    assert not validator.is_valid(tomllib.loads("flag.a.abuot = 'x'")), "the schema accepts a misspelt key"
    print(f"registry schema: jsonschema accepts {len(files)} registries and refuses a misspelt key")


def openapi() -> None:
    OpenAPIV31SpecValidator(json.loads(Path("out/openapi.json").read_text())).validate()
    print("openapi: openapi-spec-validator accepts it as 3.1")


configuration()
openapi()
registries(Path(sys.argv[1]))
