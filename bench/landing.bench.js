// How often landing runs a project's tests.
import { report } from "./harness.js";
import { landChanges, RUNNERS } from "./suite-runs.js";

const CASES = {
  unmoved: ["its base has not moved", 0],
  afterLanding: ["after another landing", 3],
  afterCommit: ["after a person's commit", 3],
};

for (const runner of Object.keys(RUNNERS)) {
  const costs = await landChanges(runner);
  for (const [name, [words, atMost]] of Object.entries(CASES)) {
    report(`whole suite on ${runner}, ${words}`, { value: costs[name].whole, unit: "runs", atMost });
    report("  starts of the test command", { value: costs[name].starts, unit: "runs" });
  }
}
