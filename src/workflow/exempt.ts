// Which files a policy lets change with no run.
import { posix } from "node:path";
import picomatch from "picomatch";

export const CI_JOB_FILE = ".github/workflows/stepgate-proof.yml";

/** These files say what a proof needs, so no glob exempts them. They match in any case, as on some file systems. */
const RULES = ["**/stepgate.yaml", "**/.workflows", "**/.workflows/**", CI_JOB_FILE];
const OPTIONS = { dot: true, nonegate: true, windows: false, flags: "s" };

/** The globs are from `folder`, and the paths from the top of the repository. */
export function exemptionOf(globs: string[], folder: string): (path: string) => boolean {
  const matcherOf = (entries: string[]): ((path: string) => boolean) =>
    picomatch(entries.flatMap(withContents), OPTIONS);
  const isNamed = matcherOf(globs.filter((glob) => !glob.startsWith("!")));
  const isExcepted = matcherOf(globs.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : [])));
  const isRule = picomatch(RULES, { ...OPTIONS, flags: "si" });
  return (path) => {
    const own = folder ? path.slice(folder.length + 1) : path;
    return isNamed(own) && !isExcepted(own) && !isRule(path);
  };
}

/** The name of a folder stands for everything in it. But `*.md` does not take in a folder that is named like that. */
function withContents(entry: string): string[] {
  const glob = posix.normalize(`./${entry}`).replace(/\/$/, "");
  return entry.endsWith("/") || !posix.basename(glob).includes("*") ? [glob, `${glob}/**`] : [glob];
}
