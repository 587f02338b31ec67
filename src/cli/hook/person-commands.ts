// Whether a shell's input runs one of a person's commands. That stops a hasty agent, and not a hostile one.
import { existsSync, realpathSync } from "node:fs";
import { packagePath } from "../../support/package.ts";
import { resolvePath, type Settings } from "../../support/settings.ts";
import { commandsIn } from "./shell-commands.ts";
import { PERSON_COMMANDS, PERSON_RUN_FLAGS } from "./watched.ts";

type Place = Pick<Settings, "cwd" | "home">;

/** By name, by path, with a version as npx takes it, or as `$(which stepgate)` gives it. */
const STEPGATE = /(?:^|[\\/]|^(?:\$\(|`).* )stepgate(?:@[\w.^~-]+|\.cmd|\.ps1|[\\/]dist[\\/]cli\.js)?[)`]?$/;
/** Any other program may be one that runs its arguments, as `sudo`, `xargs` and `npx` do. */
const TAKES_TEXT = /^(?:echo|printf|[ef]?grep|rg|ag|git|gh|cat|ls|man|which|type|for|Write-\w+|Select-String)$/i;
const SHELL = /(?:^|[\\/])(?:(?:ba|da|k|z|fi)?sh|pwsh|powershell|cmd|npx|su|script)(?:\.exe)?$/i;
const SCRIPT_FLAG = /^(?:-[a-z]*c|-command|\/c)$/i;
const EVALUATES = /^(?:eval|iex|Invoke-Expression|watch|ssh)$/i;
const LEADS_IN = /^(?:\w+=|(?:if|then|elif|else|while|until|do|time|[!{])$)/;

export function actsAsPerson(script: string, place: Place): boolean {
  const commands = commandsIn(script).map(({ words, input }) => {
    const texts = words.map(({ text }) => text);
    return { words: texts.slice(texts.findIndex((word) => !LEADS_IN.test(word))), input };
  });
  // What a line prints or holds is run after all if a shell in it reads its input.
  const fed = commands.some(({ words }) => readsScript(words))
    ? commands.flatMap(({ words, input }) => [
        ...input,
        ...(/^(echo|printf)$/.test(words[0] ?? "") ? scriptsOf(words) : []),
      ])
    : [];
  return (
    fed.some((text) => actsAsPerson(text, place)) ||
    commands.some(({ words }) => !TAKES_TEXT.test(words[0] ?? "") && runsPersonCommand(words, place))
  );
}

function readsScript([program = "", ...args]: string[]): boolean {
  return (SHELL.test(program) || EVALUATES.test(program)) && args.every((word) => word.startsWith("-"));
}

/** The words after the first may be one script, or each a script. */
function scriptsOf([, ...args]: string[]): string[] {
  return args.length > 1 ? [...args, args.join(" ")] : args;
}

function runsPersonCommand(words: string[], place: Place): boolean {
  const shell = words.findIndex((word) => SHELL.test(word));
  const script = shell < 0 ? undefined : words.find((_, at) => at > shell && SCRIPT_FLAG.test(words[at - 1] ?? ""));
  const scripts = EVALUATES.test(words[0] ?? "") ? words.slice(1) : script === undefined ? [] : [script];
  return (
    scripts.some((text) => actsAsPerson(text, place)) ||
    words.some((word, at) => isStepgate(word, place) && isForPerson(words.slice(at + 1)))
  );
}

function isStepgate(word: string, place: Place): boolean {
  if (STEPGATE.test(word)) return true;
  if (!word.endsWith("cli.js")) return false;
  const file = resolvePath(word.replace(/^\$\{?HOME\}?/, "~"), place);
  return existsSync(file) && realpathSync(file) === packagePath("dist", "cli.js");
}

function isForPerson(args: string[]): boolean {
  const [command = "", ...rest] = args[0] === "--" ? args.slice(1) : args;
  if (rest.length === 1 && /^(--help|-h)$/.test(rest[0] ?? "")) return false;
  if (command === "run") return rest.some((word) => PERSON_RUN_FLAGS.includes(word.replace(/=.*/s, "")));
  return PERSON_COMMANDS.includes(command);
}
