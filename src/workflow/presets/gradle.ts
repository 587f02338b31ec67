import { has, hasAbove, textOf } from "./layout.ts";
import { JVM_FILES } from "./maven.ts";
import { evenIfItFails, type Preset, programAt } from "./preset.ts";

const SETTINGS = "settings.gradle{,.kts}";

export const gradle: Preset = (layout) => {
  const isTop = has(layout, SETTINGS) || (has(layout, "build.gradle{,.kts}") && !hasAbove(layout, SETTINGS));
  // Where there is a pom.xml too, Maven runs the same tests.
  if (!isTop || has(layout, "pom.xml")) return undefined;
  const isWrapped = has(layout, layout.isWindows ? "gradlew.bat" : "gradlew");
  const program = isWrapped ? programAt(layout, "./gradlew", "./gradlew.bat") : "gradle";
  // A daemon would run them outside the sandbox, and the cache would answer for a run that never was.
  const test = `${program} --no-daemon --no-build-cache --continue test`;
  // Kotlin Multiplatform has a test task for each platform, and none called `test`.
  const isMultiplatform = /multiplatform|kotlin\.mpp/i.test(textOf(layout, "build.gradle{,.kts}", "gradle.properties"));
  return {
    ...JVM_FILES,
    isSure: true,
    // Gradle fetches what tests need only when it comes to run them. So it is asked for one that does not exist.
    commands: isMultiplatform ? {} : { setup: evenIfItFails(layout, `${test} --tests NoSuchTest`), test },
    settings: ["**/?*.gradle", "**/*.gradle.kts", "**/gradle.properties", "gradlew", "gradlew.bat", "!**/build/**"],
    results: ["**/build/test-results/**/*.xml"],
  };
};
