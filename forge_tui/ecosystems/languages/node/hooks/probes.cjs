// Loaded into every Node process of a check whose source has probes. Records which of them run, and for which test file.
"use strict";
const { closeSync, openSync, writeSync } = require("fs"); // Taken now, because tests replace such things.
const file = require("path").join(__dirname, "lines.hits");
const seen = new Set();
if (process.env.NODE_TEST_CONTEXT) process.env.FORGE_TUI_TEST_FILE ??= process.argv[1];
const inherited = process.env.FORGE_TUI_TEST_FILE ?? "";

// It hangs on `process`, since Jest gives each test file other globals.
process.forgeTuiRan = (hit, scope) => {
  const record = `${hit}\t${scope.__vitest_worker__?.filepath ?? scope.expect?.getState?.().testPath ?? inherited}\n`;
  if (seen.has(record)) return;
  seen.add(record);
  const descriptor = openSync(file, "a");
  writeSync(descriptor, record);
  closeSync(descriptor);
};
