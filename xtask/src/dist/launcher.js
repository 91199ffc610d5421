#!/usr/bin/env node
// Hands over to the binary in the package for this platform.
"use strict";

const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;
const { optionalDependencies } = require("./package.json");

function refuse(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}

function findBinary() {
  const name = `upheld-${process.platform}-${process.arch}`;
  if (!(name in optionalDependencies)) {
    refuse(`upheld has no binary for ${process.platform} on ${process.arch}\nhelp: build it with cargo`);
  }
  try {
    return require.resolve(`${name}/upheld${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    refuse(`the package \`${name}\`, which has the binary, is not installed\nhelp: install it beside \`upheld\``);
  }
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
// A terminal sends Ctrl-C to upheld too. Passed on, it would count as a second one, which ends a probe with no report.
process.on("SIGINT", () => {});
for (const signal of ["SIGTERM", "SIGHUP"]) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => refuse(`cannot start upheld: ${error.message}`));
child.on("exit", (status, signal) => process.exit(status ?? 128 + signals[signal]));
