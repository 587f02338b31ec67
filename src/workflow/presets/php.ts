import { has, hasFolder, inJson, type Layout } from "./layout.ts";
import { type Preset, programAt, TEST_FOLDERS } from "./preset.ts";

const CONFIGS = ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];

export const php: Preset = (layout) => {
  if (!has(layout, "composer.json")) return undefined;
  const inComposer = (...keys: string[]): unknown => inJson(layout, "composer.json", ...keys);
  const needs = (name: string): boolean => ["require", "require-dev"].some((key) => inComposer(key, name));
  const runner = needs("pestphp/pest") ? "pest" : needs("phpunit/phpunit") && "phpunit";
  const hasScript = inComposer("scripts", "test") !== undefined;
  const vendor = plainPath(inComposer("config", "vendor-dir")) ?? "vendor";
  const programs = plainPath(inComposer("config", "bin-dir")) ?? `${vendor}/bin`;
  // Git ignores that folder, so the report is part of no change.
  const report = `${vendor}/junit.xml`;
  const direct = runner && `${programAt(layout, `${programs}/${runner}`)} --log-junit ${report}`;
  const test =
    direct && has(layout, ...CONFIGS) ? direct : hasScript ? "composer test" : direct && withFolder(layout, direct);
  return {
    isSure: Boolean(test) || has(layout, ...CONFIGS),
    commands: { setup: "composer install --no-interaction", test },
    tests: [...TEST_FOLDERS, "**/Tests/**", "**/*Test.php", "**/*.phpt", `!${vendor}/**`, "!**/.phpunit*cache"],
    sources: ["**/*.php"],
    settings: ["composer.json", ...CONFIGS],
    results: [report],
  };
};

/** With no settings, PHPUnit must be told where its tests are. */
function withFolder(layout: Layout, command: string): string {
  return `${command} ${hasFolder(layout, "test") && !hasFolder(layout, "tests") ? "test" : "tests"}`;
}

/** Only one that needs no quotes in a command. */
function plainPath(value: unknown): string | undefined {
  return typeof value === "string" ? /^([\w.][\w./-]*?)\/*$/.exec(value)?.[1] : undefined;
}
