// A package.json, with npm, pnpm, Yarn or Bun.
import ignore from "ignore";
import { has, hasLock, inJson, type Layout, textOf } from "./layout.ts";
import { hasTestTarget } from "./make.ts";
import { type Preset, TEST_FOLDERS } from "./preset.ts";

export const SCRIPTS = "{js,jsx,mjs,cjs,ts,tsx,mts,cts}";
const LOCKS = { pnpm: "pnpm-lock.yaml", yarn: "yarn.lock", bun: "bun.{lock,lockb}" };
const SETTINGS = ["package.json", ".npmrc", "ava.config.*", ".taprc", ".{nyc,c8}rc*", "nyc.config.*"];
const RUNNER_CONFIGS = ["{jest,vitest}.config.*", ".mocharc*"];
const VITE_CONFIGS = ["vite.config.*", "vitest.{workspace,projects}.*"];
const WORKSPACE_CONFIGS = ["pnpm-workspace.yaml", "{lerna,nx,turbo}.json"];

export const node: Preset = (layout) => {
  if (!has(layout, "package.json", "pnpm-workspace.yaml")) return undefined;
  const tool = toolOf(layout);
  const test = hasTestScript(layout)
    ? `${tool === "bun" ? "bun run" : tool} test`
    : hasPackages(layout)
      ? testOfPackages(layout, tool)
      : tool === "bun" && "bun test";
  const showsTests = hasPackages(layout) || (tool === "bun" && has(layout, `**/*[._]{test,spec}.${SCRIPTS}`));
  return {
    isSure: hasTestScript(layout) || (showsTests && !hasTestTarget(layout) && !has(layout, "deno.json{,c}")),
    lacksTests: !test,
    commands: {
      setup: tool === "npm" ? npmSetup(layout) : `${tool} install`,
      test: test || `${tool} test`,
      lint: inPackage(layout, "scripts", "lint") !== undefined && `${tool} run lint`,
    },
    tests: [
      ...[...TEST_FOLDERS, "**/spec/**", "**/__tests__/**", "**/*.{test,spec}.*"],
      ...[`**/{test,test-*,*-test,*_test}.${SCRIPTS}`, ...RUNNER_CONFIGS],
      ...(tool === "bun" ? [`**/*_spec.${SCRIPTS}`] : []),
    ],
    sources: [`**/*.${SCRIPTS}`, "**/*.{vue,svelte}"],
    settings: settingsOf(layout, tool),
  };
};

export function hasTestScript(layout: Layout): boolean {
  return !/^undefined$|no test specified/.test(String(inPackage(layout, "scripts", "test")));
}

function toolOf(layout: Layout): string {
  const tools = Object.entries(LOCKS);
  const chosen = tools.find(([tool]) => String(inPackage(layout, "packageManager")).startsWith(`${tool}@`));
  return (chosen ?? tools.find(([, lock]) => hasLock(layout, lock)))?.[0] ?? "npm";
}

/** A pnpm-workspace.yaml may hold only settings. */
function hasPackages(layout: Layout): boolean {
  return (
    inPackage(layout, "workspaces") !== undefined ||
    /^["']?packages["']? *:/m.test(textOf(layout, "pnpm-workspace.yaml"))
  );
}

/** It goes on past a package that fails. */
function testOfPackages(layout: Layout, tool: string): string {
  if (has(layout, "pnpm-workspace.yaml")) return "pnpm --recursive --no-bail test";
  if (tool === "bun") return 'bun run --filter "*" test';
  return tool === "pnpm" ? "pnpm test" : "npm test --workspaces --if-present";
}

/** It writes no lock file, which would be left in each run's clone. An ignored one does not count, since no clean checkout has it. */
function npmSetup(layout: Layout): string {
  const locks = ignore().add(textOf(layout, ".gitignore")).filter(["package-lock.json", "npm-shrinkwrap.json"]);
  if (locks.some((lock) => has(layout, lock))) return "npm ci";
  return locks.some((lock) => hasLock(layout, lock)) ? "npm install" : "npm install --no-package-lock";
}

function settingsOf(layout: Layout, tool: string): string[] {
  const own = [...SETTINGS, ...(tool === "bun" ? ["bunfig.toml"] : [])];
  if (hasPackages(layout) || has(layout, "{lerna,nx}.json")) {
    const ofEach = [...own, ...RUNNER_CONFIGS, ...VITE_CONFIGS, "project.json"];
    return [...ofEach.map((glob) => `**/${glob}`), ...WORKSPACE_CONFIGS];
  }
  // Without a file of its own, Vitest would read one of Vite's that is added later.
  const mayReadVites = /\bvitest\b/.test(textOf(layout, "package.json")) && !has(layout, "vitest.config.*");
  return mayReadVites || has(layout, ...VITE_CONFIGS) ? [...own, ...VITE_CONFIGS] : own;
}

function inPackage(layout: Layout, ...keys: string[]): unknown {
  return inJson(layout, "package.json", ...keys);
}
