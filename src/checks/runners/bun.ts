// `bun test`, also behind a script.
import { reporting } from "./reporting.ts";

export const bun = reporting({
  program: "bun",
  calls: () => ['"test "*'],
  options: '--reporter=junit --reporter-outfile="$report"',
  identify({ file, classname, name }) {
    // It names the innermost group first.
    const groups = classname.split(/ (?:>|&gt;) /).reverse();
    return { file, name: name === "(unhandled error)" ? "" : [...groups, name].filter(Boolean).join(" > ") };
  },
});
