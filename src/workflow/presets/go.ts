import { has } from "./layout.ts";
import type { Preset } from "./preset.ts";

export const go: Preset = (layout) => {
  if (!has(layout, "go.mod")) return undefined;
  return {
    isSure: true,
    skipsNested: true,
    commands: { setup: "go mod download", test: "go test ./...", lint: "go vet ./..." },
    tests: ["**/*_test.go", "**/testdata/**"],
    sources: ["**/*.go"],
    settings: ["**/go.mod"],
  };
};
