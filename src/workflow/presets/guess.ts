// Picks the presets that fit a folder, and joins them.
import { joinCommands } from "../../base/joined-commands.ts";
import type { Names } from "../project-file.ts";
import { cargo } from "./cargo.ts";
import { deno } from "./deno.ts";
import { dotnet } from "./dotnet.ts";
import { go } from "./go.ts";
import { gradle } from "./gradle.ts";
import type { Layout } from "./layout.ts";
import { make } from "./make.ts";
import { maven } from "./maven.ts";
import { node } from "./node.ts";
import { php } from "./php.ts";
import type { Guess, Preset } from "./preset.ts";
import { python } from "./python.ts";
import { ruby } from "./ruby.ts";
import { type Below, subprojectsLeftOut } from "./subprojects.ts";

/** In the order in which they run. Trust covers these names, so renaming one would void grants. */
const KINDS = { node, deno, cargo, go, maven, gradle, dotnet, ruby, php, python };
const PRESETS: Preset[] = Object.values(KINDS);
/** If none is sure, the first of these that fits is taken. */
const FALLBACKS: Preset[] = [python, make, dotnet, php, ruby, node];

type Joined = Names & Pick<Guess, "lacksTests" | "results">;
export type Guessed = Joined & { kinds: string[]; leftOut?: string[] };

export function guessNames(layout: Layout, below?: Below): Guessed | undefined {
  const sure = PRESETS.filter((preset) => preset(layout, false)?.isSure);
  const picked = sure.length > 0 ? sure : FALLBACKS.filter((preset) => preset(layout, false)).slice(0, 1);
  const guesses = picked.flatMap((preset) => preset(layout, picked.length > 1) ?? []);
  if (guesses.length === 0) return undefined;
  const kinds = Object.entries({ ...KINDS, make }).flatMap(([name, preset]) => (picked.includes(preset) ? name : []));
  const ofMake = make(layout, true);
  if (ofMake && !guesses.every(hasTest)) {
    // The project's own target stands in for a command that cannot be guessed.
    const { commands, ...lists } = joined([...guesses, ofMake], layout);
    return { ...lists, kinds, commands: { ...commands, test: "make test" } };
  }
  const guessed = { ...joined(guesses, layout), kinds };
  const unreached = PRESETS.filter((preset) => !picked.includes(preset) || preset(layout, false)?.skipsNested);
  const leftOut = below && !picked.includes(make) ? subprojectsLeftOut(layout, below, unreached, guesses) : [];
  if (leftOut.length === 0) return guessed;
  const { test: _, ...commands } = guessed.commands;
  return { ...guessed, commands, leftOut };
}

function hasTest({ commands: { test } }: Guess): boolean {
  return Boolean(test && test.length > 0);
}

function joined(guesses: Guess[], layout: Layout): Joined {
  const given = (name: keyof Guess["commands"]): string[] => guesses.flatMap(({ commands }) => commands[name] || []);
  const list = (name: "tests" | "sources" | "settings" | "results"): string[] => [
    ...new Set(guesses.flatMap((guess) => guess[name] ?? [])),
  ];
  const commands = {
    setup: given("setup").join(" && "),
    // A command that left out one kind's tests could prove a change that breaks them.
    test: guesses.every(hasTest) ? joinCommands(given("test"), layout.isWindows) : "",
    lint: given("lint").join(" && "),
  };
  const [tests, results] = [list("tests"), list("results")];
  return {
    lacksTests: guesses.some(({ lacksTests }) => lacksTests),
    commands: Object.fromEntries(Object.entries(commands).filter(([, command]) => command)),
    files: {
      tests,
      "test-setup": list("settings"),
      code: [...list("sources"), ...tests.flatMap((glob) => (glob.startsWith("!") ? [] : `!${glob}`))],
    },
    results: results.length > 0 ? results : undefined,
  };
}
