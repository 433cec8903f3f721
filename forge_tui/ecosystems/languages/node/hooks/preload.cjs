// Loaded into every Node process of a check. Makes its test runner write a ledger of results.
"use strict";
const { EventEmitter } = require("events");
const fs = require("fs");
const path = require("path");
const { Readable } = require("stream");
const threads = require("worker_threads");

const NESTED = "FORGE_TUI_IN_TESTS"; // Set while a runner reports, so that runners which its tests start do not.
const selectionFile = path.join(__dirname, "selection.json");
const selection = fs.existsSync(selectionFile) ? JSON.parse(fs.readFileSync(selectionFile, "utf8")) : undefined;
const stem = path.join(__dirname, `${process.pid}-${Math.random().toString(36).slice(2)}`);
const script = process.argv[1] || "";
const args = process.argv.slice(2);

function openLedger() {
  const { writeSync } = fs; // Taken now, because tests replace such things.
  const { stringify } = JSON;
  const ledger = fs.openSync(`${stem}.ledger`, "a");
  process.env[NESTED] = "1";
  // The tests, and the programs that they start, get the user's own options.
  const options = (process.env.NODE_OPTIONS || "").replace(/--require "[^"]*\/preload\.cjs" ?/, "");
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  return (status, file = "", name = "", why = "") =>
    writeSync(ledger, `${stringify({ status, file, name, why: String(why).slice(0, 2000) })}\n`);
}

function optionValue(name) {
  const index = args.findIndex((arg) => arg === name || arg.startsWith(`${name}=`));
  if (index < 0) return undefined;
  return args[index] === name ? (args[index + 1] ?? "") : args[index].slice(name.length + 1);
}

// Adds to the runner's arguments, and takes out those that stop it at the first failure.
function addArguments(added) {
  const bail = /^(--bail(=.*)?|-b|--fail-fast)$/;
  const isBail = (arg, index) => bail.test(arg) || (/^\d+$/.test(arg) && bail.test(args[index - 1]));
  // Vitest refuses an option that is given twice.
  const isOursToo = (arg) => /^--pass-?With-?No-?Tests/i.test(arg) && selection;
  const kept = args.filter((arg, index) => !isBail(arg, index) && !isOursToo(arg));
  const end = kept.includes("--") ? kept.indexOf("--") : kept.length;
  kept.splice(end, 0, ...added);
  process.argv.splice(2, Infinity, ...kept);
}

// Jest's and Vitest's options for a selection. They can pick by title only for all files at once.
function selectionOptions() {
  if (!selection) return [];
  const names = Object.values(selection);
  const hasOwnPattern = optionValue("-t") ?? optionValue("--testNamePattern");
  if (hasOwnPattern || names.some((found) => !found.length)) return ["--passWithNoTests=true"];
  const titles = names.flat().map((name) => name.split(" > ").pop().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return ["--passWithNoTests=true", `--testNamePattern=(${titles.join("|")})$`];
}

function listen(prototype, listener) {
  const inherited = prototype.emit;
  prototype.emit = function emit(type, ...details) {
    listener(this, type, ...details);
    return inherited.call(this, type, ...details);
  };
}

function reportJest() {
  const theirs = args.includes("--json") ? optionValue("--outputFile") : `${stem}.json`;
  if (!theirs) return;
  const report = path.resolve(theirs);
  const write = openLedger();
  const added = args.includes("--json") ? [] : ["--json", `--outputFile=${report}`];
  if (selection && !optionValue("--filter")) added.push(`--filter=${path.join(__dirname, "jest-filter.cjs")}`);
  if (script.includes("react-scripts") && optionValue("--watchAll") === undefined) added.push("--watchAll=false");
  addArguments([...added, "--bail=0", ...selectionOptions()]);

  // Jest has read its arguments by the time that it makes a context for tests, which must see the user's.
  const vm = require("vm");
  const { createContext } = vm;
  vm.createContext = (...given) => {
    process.argv.splice(2, Infinity, ...args);
    return createContext(...given);
  };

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

function reportVitest() {
  globalThis[Symbol.for("forge-tui.ledger")] = openLedger();
  const added = [`--reporter=${path.join(__dirname, "vitest.mjs")}`, "--bail=0", ...selectionOptions()];
  if (!optionValue("--reporter")) added.push("--reporter=default");
  if (!args.includes("run") && !args.includes("--run")) added.push("--run");
  addArguments([...added, ...Object.keys(selection ?? {})]);
}

// Mocha's tests share its process, so it gets no arguments of ours.
function reportMocha() {
  const statuses = { pass: "passed", fail: "failed", pending: "skipped", test: "running" };
  const isSelected = (test) => {
    const names = selection && test.file ? selection[fs.realpathSync(test.file)] : [];
    return names && (!names.length || names.includes(test.titlePath().join(" > ")));
  };
  const prepare = (suite) => {
    suite.bail(false);
    suite.tests = suite.tests.filter(isSelected);
    suite.suites.forEach(prepare);
  };
  let runner, write;
  listen(EventEmitter.prototype, (source, type, test, error) => {
    if (!runner && type === "start" && source.suite) {
      [runner, write] = [source, openLedger()];
      prepare(runner.suite);
    }
    if (source !== runner) return;
    if (type === "end") write("end");
    if (!Object.hasOwn(statuses, type)) return;
    const status = test.type === "test" ? statuses[type] : "error";
    write(status, test.file || test.parent?.file || "", test.titlePath().join(" > "), error);
  });
}

// AVA runs each file in a thread or a process. This listens to what they tell it.
function reportAva() {
  const write = openLedger();
  const follow = (worker, fileOf) => {
    const running = new Set();
    worker.on("message", ({ ava: { type, title, skip, todo, knownFailing, err } = {} } = {}) => {
      const why = [err?.message, ...(err?.formattedDetails ?? []).map((part) => `${part.label}\n${part.formatted}`)];
      const record = (status, name) => write(status, fileOf(), name, why.join("\n").trim() || err?.stack);
      if (type === "selected-test" && (skip || todo)) record("skipped", title);
      else if (type === "selected-test") running.add(title);
      else if (type === "test-passed" && running.delete(title)) record(knownFailing ? "skipped" : "passed", title);
      else if (type === "test-failed" && running.delete(title)) record("failed", title);
      else if (/^(hook-failed|uncaught-exception|unhandled-rejection|internal-error)$/.test(type)) record("error", "");
    });
    worker.on("exit", () => running.forEach((title) => write("failed", fileOf(), title, "It did not end.")));
  };
  threads.Worker = class extends threads.Worker {
    constructor(entry, options) {
      super(entry, options);
      if (options?.workerData?.options?.file) follow(this, () => options.workerData.options.file);
    }
  };
  const processes = require("child_process");
  const { fork } = processes;
  processes.fork = (...given) => {
    const child = fork(...given);
    const { send } = child;
    let file = "";
    child.send = (message, ...rest) => {
      file ||= message?.ava?.options?.file ?? "";
      return send.call(child, message, ...rest);
    };
    follow(child, () => file);
    return child;
  };
  require("module").syncBuiltinESMExports();
  addArguments(["--no-fail-fast"]);
  process.on("exit", () => write("end"));
}

// Listens inside each test file's process: a reporter option would clash with the project's own.
function reportNodeTest() {
  const isTestFile = Boolean(process.env.NODE_TEST_CONTEXT);
  if (isTestFile && selection && !(fs.realpathSync(script) in selection)) process.exit(0);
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
    if (kind !== "suite") write(status, file, name, error?.cause ?? (typeof test.skip === "string" ? test.skip : ""));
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
if (threads.isMainThread && !process.env[NESTED] && !asksForHelp && !process.execArgv.includes("--test")) {
  if (/\/(\.bin\/jest|bin\/jest(\.js)?|react-scripts\/scripts\/test(\.js)?)$/.test(script)) reportJest();
  else if (/\/(\.bin\/vitest|vitest\.mjs)$/.test(script)) reportVitest();
  else if (/\/(\.?bin\/_?mocha(\.js)?|mocha\/lib\/cli\/cli(\.c?js)?)$/.test(script)) reportMocha();
  else if (/\/(\.bin\/ava|ava\/(entrypoints\/)?cli\.m?js)$/.test(script)) reportAva();
  else reportNodeTest();
}
