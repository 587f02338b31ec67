// The commands that do nothing but read or change the files that they name.
import type { PlainCommand } from "./plain-line.ts";

interface Touches {
  reads: string[];
  /** Arguments that are read if they name a file, and may as well be a pattern such as `/api/`. */
  mentions: string[];
  writes: string[];
}

const NAME_NO_FILE = ["echo", "pwd", "tr", "true", "which"];
const READERS = ["cat", "cd", "cut", "diff", "find", "grep", "head", "ls", "nl", "rg", "sort", "stat", "tail", "wc"];
const GIT_READERS = ["blame", "diff", "grep", "log", "ls-files", "ls-tree", "rev-parse", "show", "status"];
const WRITERS = ["cp", "mkdir", "mv", "rm", "rmdir", "touch"];

/** With these options a reader runs a program or writes a file. Git and sort accept any prefix of an option. */
const DOES_MORE: Record<string, RegExp> = {
  find: /^-(exec|ok|delete|fprint|fls)/,
  git: /^(--(ou|op|ext)|-\w*O)/,
  rg: /^--(pre|hostname-bin)(=|$)/,
  sort: /^(--(o|co|t|f)|-\w*[oT])/,
};
/** Such a glob may match `..`, and such an option may hold a path. */
const HIDES_PATH = { glob: /(^|\/)\.[^/]*[*?[]/, option: /^-[^=]*\// };

/** Undefined for any other command. */
export function touchesOf({ words: [program = "", ...args], globs }: PlainCommand): Partial<Touches> | undefined {
  if (NAME_NO_FILE.includes(program)) return {};
  // PowerShell reads a comma as a list.
  const pathsIn = (words: string[]): string[] => words.flatMap((word) => [word, ...word.split(/[=,]/).slice(1)]);
  if (WRITERS.includes(program)) {
    const operands = args.filter((arg) => !/^-[frRpv]+$/.test(arg));
    const isPlain = globs.length === 0 && !operands.some((arg) => arg.startsWith("-"));
    return isPlain ? { writes: pathsIn(operands) } : undefined;
  }
  const isPlain =
    !args.some((arg) => DOES_MORE[program]?.test(arg) || HIDES_PATH.option.test(arg)) &&
    !globs.some((glob) => HIDES_PATH.glob.test(glob));
  return onlyReads(program, args) && isPlain ? { reads: pathsIn(globs), mentions: pathsIn(args) } : undefined;
}

function onlyReads(program: string, args: string[]): boolean {
  if (program === "git") return GIT_READERS.includes(args.find((arg) => arg !== "--no-pager") ?? "");
  if (program === "sed") return /^-n \d+(,\d+)?p$/.test(args.slice(0, 2).join(" ")) && !/ -/.test(args.join(" "));
  // With no folder, or with a dash, it goes to one that the line does not name.
  if (program === "cd") return args.length === 1 && /^[^-*?[][^*?[]*$/.test(args[0] ?? "");
  return READERS.includes(program);
}
