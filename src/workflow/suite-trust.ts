// Whether an agent may have the project's tests run, outside any workflow.
import type { Settings } from "../support/settings.ts";
import { suiteFor } from "./suite.ts";
import { isSuiteTrusted } from "./trust.ts";

export function areTestsTrusted(settings: Settings): Promise<boolean> {
  return suiteFor(settings.cwd, settings, "It").then(
    (suite) => isSuiteTrusted(suite, settings),
    () => false,
  );
}
