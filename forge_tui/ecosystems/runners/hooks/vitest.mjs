// A Vitest reporter that only installs others: the JSON one, and those that naming it on the command line displaced.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

export default class {
  async onInit(vitest) {
    const { report, restore } = JSON.parse(process.env.FORGE_TUI_VITEST);
    const load = (from, name) => import(pathToFileURL(createRequire(from).resolve(name)));
    const entry = (await import("node:fs")).realpathSync(process.argv[1]);
    const { ReportersMap } = await load(entry, "vitest/node").then((api) =>
      api.ReportersMap ? api : load(entry, "vitest/reporters"),
    );
    const configured = (vitest.vite ?? vitest.server).config.test?.reporters ?? [];
    const theirs = Array.isArray(configured) ? configured : [configured];
    const wanted = restore ? (theirs.length ? theirs : ["default"]) : [];
    for (const reference of [...wanted, ["json", { outputFile: report }]]) {
      let [reporter, options = {}] = [reference].flat();
      if (typeof reporter === "string") {
        const Reporter = ReportersMap[reporter] ?? (await load(`${vitest.config.root}/`, reporter)).default;
        reporter = new Reporter(options);
      }
      vitest.reporters.push(reporter);
      await reporter.onInit?.(vitest);
    }
  }
}
