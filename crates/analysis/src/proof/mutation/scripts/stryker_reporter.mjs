// Writes each result as it comes. Stryker's own report is written at the end, so a run that is cut short has none.
import fs from "node:fs";
import path from "node:path";

const write = (event) => fs.appendFileSync(path.join(process.env.MUTATION_DIR, "report"), `${JSON.stringify(event)}\n`);

const reporter = {
  onMutationTestingPlanReady: ({ mutantPlans }) => write({ planned: mutantPlans.length }),
  onMutantTested: ({ fileName, location, status, replacement }) =>
    write({ tested: { file: path.relative(".", fileName), mutant: { location, status, replacement } } }),
};

export const strykerPlugins = [{ kind: "Reporter", name: "agent-build", factory: () => reporter }];
