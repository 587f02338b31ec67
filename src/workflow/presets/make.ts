import { has, hasFolder, type Layout, textOf } from "./layout.ts";
import { type Preset, TEST_FOLDERS } from "./preset.ts";

const MAKEFILES = ["Makefile", "makefile", "GNUmakefile"];
const TEST_FILES =
  "{test,tests,test[-_]*,*[-_.]{test,tests,spec}}.{c,cc,cpp,cxx,h,hpp,lua,vim,el,pl,py,rb,js,zig,bats}";

export const make: Preset = (layout) => {
  if (!hasTestTarget(layout)) return undefined;
  const areInFolder =
    hasFolder(layout, "test", "tests") && !hasFolder(layout, "spec", "t") && !has(layout, `{,src/}${TEST_FILES}`);
  return {
    // It may well run the tests of another kind.
    isSure: false,
    commands: { test: "make test" },
    tests: areInFolder ? TEST_FOLDERS : [...TEST_FOLDERS, "**/spec/**", "t/**", `**/${TEST_FILES}`],
    sources: ["src/**"],
    settings: MAKEFILES,
  };
};

export function hasTestTarget(layout: Layout): boolean {
  return /^(?:[\w-]+ +)*test(?: +[\w-]+)* *:(?!:?=)/m.test(textOf(layout, ...MAKEFILES));
}
