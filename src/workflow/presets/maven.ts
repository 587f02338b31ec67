import { withRunAfterFailure } from "../../base/joined-commands.ts";
import { has, hasAbove, textOf } from "./layout.ts";
import { type Preset, programAt } from "./preset.ts";

/** Not every folder called `test`, which may be a package of the code. */
export const JVM_FILES = {
  tests: ["**/src/{test,it,test[A-Z]*,*Test}/**", "{test,tests}/**", "!{test,tests}/**/{build,target}/**"],
  sources: ["**/*.{java,kt,scala,groovy}"],
};
/** Surefire fetches its runner only once it has a test class. So every class is named, and no method. */
const NO_TEST = '"-Dtest=*#none" -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false';

export const maven: Preset = (layout) => {
  // A module is built from the top, with those that it needs.
  if (!has(layout, "pom.xml") || hasAbove(layout, "pom.xml")) return undefined;
  const isWrapped = has(layout, layout.isWindows ? "mvnw.cmd" : "mvnw");
  const program = `${isWrapped ? programAt(layout, "./mvnw", "./mvnw.cmd") : "mvn"} --batch-mode`;
  const once = `${program} --fail-at-end test`;
  // After a red test, Maven skips the modules that depend on that one. A second run tests them, but always exits with 0.
  const test = /<(modules|subprojects)\b/.test(textOf(layout, "pom.xml"))
    ? withRunAfterFailure(once, `${once} "-Dmaven.test.failure.ignore"`)
    : once;
  return {
    ...JVM_FILES,
    isSure: true,
    commands: { setup: `${program} --fail-never test ${NO_TEST}`, test },
    settings: ["**/pom.xml", ".mvn/*.{config,xml}", "mvnw", "mvnw.cmd", "!**/target/**"],
    results: ["**/target/{surefire,failsafe}-reports/TEST-*.xml"],
  };
};
