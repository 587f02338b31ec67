import { parse } from "jsonc-parser";
import { valueAt } from "../../base/parse-json.ts";
import { has, textOf } from "./layout.ts";
import { hasTestScript, SCRIPTS } from "./node.ts";
import { evenIfItFails, type Preset, TEST_FOLDERS } from "./preset.ts";

export const deno: Preset = (layout) => {
  // A Node package may have the file only to be published, and its task then runs the same tests.
  if (!has(layout, "deno.json{,c}") || hasTestScript(layout)) return undefined;
  const hasTask = valueAt(parse(textOf(layout, "deno.json{,c}")), ["tasks", "test"]) !== undefined;
  return {
    isSure: true,
    commands: {
      // The second fetches what is imported by its address, and so is in no manifest.
      setup: `deno install && ${evenIfItFails(layout, "deno test --no-run --no-check --allow-import")}`,
      test: hasTask ? "deno task test" : "deno test --allow-all",
      lint: "deno lint",
    },
    tests: [...TEST_FOLDERS, "**/{__tests__,testdata,fixtures}/**", `**/{test,*_test,*.test}.${SCRIPTS}`],
    sources: [`**/*.${SCRIPTS}`],
    settings: ["**/deno.{json,jsonc}", "**/package.json", "import_map.json"],
  };
};
