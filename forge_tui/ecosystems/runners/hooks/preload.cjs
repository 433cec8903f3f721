// Loaded into every Node process of a check. Makes Jest, Vitest, Mocha and node:test write a ledger of their results.
"use strict";
const { EventEmitter } = require("events");
const fs = require("fs");
const path = require("path");
const { Readable } = require("stream");
const { isMainThread } = require("worker_threads");

const NESTED = "FORGE_TUI_IN_TESTS"; // Set while a runner reports, so that runners which its tests start do not.
const only = (process.env.FORGE_TUI_ONLY || "").split("\n").filter(Boolean);
const stem = path.join(__dirname, `${process.pid}-${Math.random().toString(36).slice(2)}`);
const script = process.argv[1] || "";
const args = process.argv.slice(2);

function openLedger() {
  const { writeSync } = fs; // Taken now, because tests replace such things.
  const { stringify } = JSON;
  const ledger = fs.openSync(`${stem}.ledger`, "a");
  process.env[NESTED] = "1";
  return (status, file = "", name = "", why = "") =>
    writeSync(ledger, `${stringify({ status, file, name, why: String(why).slice(0, 2000) })}\n`);
}

function optionValue(name) {
  const index = args.findIndex((arg) => arg === name || arg.startsWith(`${name}=`));
  if (index < 0) return undefined;
  return args[index] === name ? args[index + 1] : args[index].slice(name.length + 1);
}

function addArguments(added) {
  const bail = /^(--bail(=.*)?|-b)$/;
  const isBail = (arg, index) => bail.test(arg) || (/^\d+$/.test(arg) && bail.test(args[index - 1]));
  // Vitest refuses an option that is given twice.
  const isOursToo = (arg) => /^--pass-?With-?No-?Tests/i.test(arg) && only.length > 0;
  const kept = args.filter((arg, index) => !isBail(arg, index) && !isOursToo(arg));
  const end = kept.includes("--") ? kept.indexOf("--") : kept.length;
  kept.splice(end, 0, ...added);
  process.argv.splice(2, Infinity, ...kept);
}

function listen(prototype, listener) {
  const inherited = prototype.emit;
  prototype.emit = function emit(type, ...details) {
    listener(this, type, ...details);
    return inherited.call(this, type, ...details);
  };
}

// Jest and Vitest write the same JSON.
function reportFromJson(report, options) {
  const write = openLedger();
  addArguments([...options, "--bail=0", ...(only.length ? ["--passWithNoTests=true", ...only] : [])]);
  const started = Date.now();
  process.on("exit", () => {
    if (!fs.existsSync(report) || fs.statSync(report).mtimeMs < started) return;
    for (const { name: file, status, message, assertionResults } of JSON.parse(fs.readFileSync(report)).testResults) {
      for (const test of assertionResults) {
        const name = [...test.ancestorTitles, test.title].filter(Boolean).join(" > ");
        write(/^(passed|failed)$/.test(test.status) ? test.status : "skipped", file, name, test.failureMessages?.[0]);
      }
      if (status === "failed" && !assertionResults.some((test) => test.status === "failed")) {
        write("error", file, "", message);
      }
    }
    write("end");
  });
}

function reportJest() {
  const theirs = optionValue("--outputFile");
  if (!args.includes("--json")) reportFromJson(`${stem}.json`, ["--json", `--outputFile=${stem}.json`]);
  else if (theirs) reportFromJson(path.resolve(theirs), []);
}

function reportVitest() {
  // A reporter on the command line replaces the configured ones, so ours puts them back.
  process.env.FORGE_TUI_VITEST = JSON.stringify({ report: `${stem}.json`, restore: !optionValue("--reporter") });
  reportFromJson(`${stem}.json`, [`--reporter=${path.join(__dirname, "vitest.mjs")}`]);
}

function reportMocha() {
  const statuses = { pass: "passed", fail: "failed", pending: "skipped", test: "running" };
  let runner, write;
  listen(EventEmitter.prototype, (source, type, test, error) => {
    if (!runner && type === "start" && source.suite) [runner, write] = [source, openLedger()];
    if (source !== runner) return;
    if (type === "end") write("end");
    if (!Object.hasOwn(statuses, type)) return;
    const status = test.type === "test" ? statuses[type] : "error";
    write(status, test.file || test.parent?.file || "", test.titlePath().join(" > "), error);
  });
  addArguments(["--no-bail"]);
}

// Listens inside each test file's process: a reporter option would clash with the project's own.
function reportNodeTest() {
  const isTestFile = Boolean(process.env.NODE_TEST_CONTEXT);
  if (isTestFile && only.length && !only.includes(fs.realpathSync(script))) process.exit(0);
  const titles = [];
  let stream;
  let write = isTestFile ? openLedger() : undefined;
  listen(Readable.prototype, (source, type, test) => {
    if (typeof type !== "string" || !type.startsWith("test:") || source !== (stream ??= source)) return;
    write ??= openLedger();
    if (type === "test:start") titles.splice(test.nesting, Infinity, test.name);
    if (type === "test:plan" && test.nesting === 0) write("end");
    if (type !== "test:pass" && type !== "test:fail") return;
    const { error, type: kind } = test.details;
    const status = test.skip || test.todo ? "skipped" : type === "test:pass" ? "passed" : "failed";
    const name = titles.slice(0, test.nesting + 1).join(" > ");
    const file = isTestFile ? script : test.file;
    if (kind !== "suite") write(status, file, name, error?.cause);
    else if (status === "failed" && error.failureType !== "subtestsFailed") write("error", file, name, error.cause);
  });
  if (!isTestFile) return;
  process.on("exit", (code) => {
    if (stream) return;
    write(code ? "error" : "passed", script); // Node counts a file that declares no tests as one test.
    write("end");
  });
}

const asksForHelp = args.some((arg) => /^(--(version|help|listTests|showConfig|clearCache)|list|bench)$/.test(arg));
if (isMainThread && !process.env[NESTED] && !asksForHelp && !process.execArgv.includes("--test")) {
  if (/\/(\.bin\/jest|bin\/jest(\.js)?|react-scripts\/scripts\/test(\.js)?)$/.test(script)) reportJest();
  else if (/\/(\.bin\/vitest|vitest\.mjs)$/.test(script)) reportVitest();
  else if (/\/(\.?bin\/_?mocha(\.js)?|mocha\/lib\/cli\/cli(\.c?js)?)$/.test(script)) reportMocha();
  else reportNodeTest();
}
