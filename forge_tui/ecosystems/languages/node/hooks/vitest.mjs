// A Vitest reporter that writes to the ledger which preload.cjs opened.
const write = globalThis[Symbol.for("forge-tui.ledger")];
const STATUSES = { pass: "passed", fail: "failed" };

const describe = (error) => (error ? `${error.name ?? "Error"}: ${error.message}` : "");

function report(task, file, titles) {
  const { state, errors = [], note } = task.result ?? {};
  const name = titles.join(" > ");
  if (!task.tasks) return write(STATUSES[state] ?? "skipped", file, name, describe(errors[0]) || note);
  if (errors.length) write("error", file, name && `${name} > (whole file)`, describe(errors[0]));
  for (const child of task.tasks) report(child, file, [...titles, child.name]);
}

export default class {
  #isDone = false;

  onTestRunEnd(modules, _errors, reason) {
    this.onFinished(modules.map((module) => module.task), [], undefined, reason);
  }

  // Vitest 2 calls only this, 3 calls both, and 4 only the other.
  onFinished(files = [], _errors, _coverage, reason) {
    if (this.#isDone) return;
    this.#isDone = true;
    const inOrder = [...files].sort((a, b) => (a.projectName ?? "").localeCompare(b.projectName ?? ""));
    for (const file of inOrder) report(file, file.filepath, []);
    if (reason !== "interrupted") write("end");
  }
}
