import { hasAbove, type Layout, named, textOf } from "./layout.ts";
import type { Preset } from "./preset.ts";

const [SOLUTIONS, PROJECTS] = ["*.{sln,slnx}", "*.{cs,fs,vb}proj"];
const BUILT = "!**/{bin/Debug,bin/Release,obj,TestResults}/**";

export const dotnet: Preset = (layout) => {
  // C++ has solutions too.
  const solutions = named(layout, SOLUTIONS).filter((file) => /\.(cs|fs|vb)proj\b/.test(layout.read(file)));
  const projects = hasAbove(layout, SOLUTIONS) ? [] : named(layout, PROJECTS);
  if (solutions.length + projects.length === 0) return undefined;
  const target = targetAmong(layout, solutions, projects);
  const flag = /Microsoft\.Testing\.Platform/.test(textOf(layout, "global.json"))
    ? `--${solutions.length > 0 ? "solution" : "project"} `
    : "";
  return {
    isSure: solutions.length > 0 || projects.some((file) => isForTests(layout, file)),
    commands: { setup: target && `dotnet restore ${target}`, test: target && `dotnet test ${flag}${target}` },
    tests: ["**/{test,tests}/**", "**/*{Test,Tests,Specs}{,.*}/**", "**/*{Test,Tests}.{cs,fs,vb}", BUILT],
    sources: ["**/*.{cs,fs,vb}"],
    settings: [
      ...[SOLUTIONS, `**/${PROJECTS}`, "**/Directory.*.{props,targets,rsp}", "global.json"],
      ...["**/*.runsettings", "**/{xunit.runner,testconfig}.json", BUILT],
    ],
  };
};

function isForTests(layout: Layout, project: string): boolean {
  return /Test\.Sdk|MSTest|xunit|NUnit|TUnit/i.test(layout.read(project));
}

/** The only solution, or else the only test project. `dotnet test` would pass on a project that has no tests. */
function targetAmong(layout: Layout, solutions: string[], projects: string[]): string | undefined {
  const newest = solutions.filter((file) => !solutions.includes(`${file}x`));
  const testing = projects.filter((file) => isForTests(layout, file));
  const [file, other] = newest.length > 0 ? newest : testing;
  // The name must stay text, in every shell.
  if (!file || other || !/^[\p{L}\p{N}][\p{L}\p{N} ._+()-]*$/u.test(file)) return undefined;
  return /^[\w.-]+$/.test(file) ? file : `"${file}"`;
}
