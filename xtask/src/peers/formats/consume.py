"""Runs in an empty directory. The arguments are the repository's root, upheld, and the SARIF schema."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import yaml
from junitparser import JUnitXml

ROOT, UPHELD, SCHEMA = map(Path, sys.argv[1:])
TOOLS = Path(sys.executable).parent
HERE = Path.cwd()
STALE = '[flag.all]\n[[waiver]]\nrule = "doc-ghost"\nname = "<b>]]>\\u001b é"\nreason = "Was there."\n'
RUNS = {
    "finding": (["check", "my shelf", "--deny=unknown"], 1),
    "refusal": (["check", "nowhere"], 2),
    "probe": (["probe", "fixtures/probe/inert"], 1),
    "mcp": (["mcp", "server", "--registry=fixtures/self/saved.toml", "--saved=server"], 1),
}


def run(words: list[str | Path], status: int = 0, **variables: str) -> str:
    environment = {"PATH": f"{UPHELD.parent}:{os.environ['PATH']}", "HOME": str(HERE), **variables}
    done = subprocess.run(words, capture_output=True, text=True, env=environment)
    assert done.returncode == status, f"{words} ended with {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def reports() -> None:
    for fixture in ["fixtures/self", "fixtures/probe/inert"]:
        shutil.copytree(ROOT / fixture, fixture)
    shutil.copy("fixtures/probe/inert/fails", "fixtures/probe/inert/program")
    for name, (words, status) in RUNS.items():
        run([UPHELD, *words, f"--report={name}.sarif", f"--report={name}.xml"], status)
        run([TOOLS / "check-jsonschema", "--schemafile", SCHEMA, "--default-filetype=json", "--regex-variant=python", f"{name}.sarif"])
        for result in json.loads(Path(f"{name}.sarif").read_text())["runs"][0]["results"]:
            assert Path(unquote(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])).is_file(), result
        junit = JUnitXml.fromfile(f"{name}.xml")
        assert (junit.failures > 0, junit.errors > 0) == (status == 1, status == 2), name
    print(f"SARIF and JUnit: {len(RUNS)} reports of each validate, and fail as their run did")


def action() -> None:
    run([TOOLS / "check-jsonschema", "--builtin-schema=vendor.github-actions", ROOT / "action.yml"])
    Path("runner/upheld/bin").mkdir(parents=True)
    Path("runner/upheld/bin/upheld").symlink_to(UPHELD)
    runner = {
        "GITHUB_ACTIONS": "true",
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_OUTPUT": str(HERE / "outputs"),
        "GITHUB_STEP_SUMMARY": "summary.md",
        "RUNNER_TEMP": str(HERE / "runner"),
    }
    *preparations, last = [step["run"] for step in yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"] if "run" in step]
    shell: list[str | Path] = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]
    for script in preparations:
        run([*shell, script], 0, **runner)
    assert len(Path("outputs").read_text().strip()) > len("hash=")
    assert run([*shell, last], 1, COMMAND="check", ARGS="'my shelf'", **runner).startswith("::error file=my shelf/upheld.toml,")
    assert "waiver-stale" in Path("summary.md").read_text()
    run([*shell, last], 2, COMMAND="check", ARGS="'$(touch ran)'", **runner)
    assert not Path("ran").exists()
    print("action: it fits GitHub's schema, and its steps annotate, summarize and fail")


def hook() -> None:
    run([TOOLS / "pre-commit", "validate-manifest", ROOT / ".pre-commit-hooks.yaml"])
    Path("upheld.toml").write_text(STALE)
    trial: list[str | Path] = [TOOLS / "pre-commit", "try-repo", ROOT, "upheld-installed", "--all-files"]
    assert "waiver-stale" in run(trial, 1)
    Path("upheld.toml").write_text("[flag.all]\n")
    run(trial)
    print("pre-commit: the hook fails on a finding, and passes without")


run(["git", "init", "--quiet"])
Path("my shelf").mkdir()
Path("my shelf/upheld.toml").write_text(STALE)
reports()
action()
hook()
