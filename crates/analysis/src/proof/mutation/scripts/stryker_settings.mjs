// Stryker's settings: the base's own if it has any, and over them what a run on changed lines needs.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";

const ours = (name) => path.join(process.env.MUTATION_DIR, name);
const job = JSON.parse(fs.readFileSync(ours("job.json"), "utf8"));

// They are loaded from their usual place, since they may import files beside them.
async function load({ name, text }) {
  if (name.endsWith(".json")) return JSON.parse(text);
  fs.rmSync(name, { force: true });
  fs.writeFileSync(name, text);
  return (await import(pathToFileURL(path.resolve(name)))).default;
}

const own = job.own ? await load(job.own) : {};

export default {
  testRunner: process.env.MUTATION_PLUGIN,
  commandRunner: { command: 'bash "$MUTATION_DIR/test.sh"' },
  // Tests that share a port or a database would fail one another, and that would count as a catch.
  concurrency: 1,
  timeoutMS: 10000,
  ...own,
  mutate: [...job.mutate, ...(own.mutate ?? []).filter((pattern) => pattern.startsWith("!"))],
  inPlace: true,
  // Outside the tree, where no test runner takes the backups for tests.
  tempDirName: ours("backups"),
  incremental: false,
  dryRunOnly: false,
  thresholds: { break: null },
  allowConsoleColors: false,
  appendPlugins: [...(own.appendPlugins ?? []), ours("reporter.mjs")],
  reporters: ["agent-build"],
};
