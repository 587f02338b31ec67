// Runs commands on exactly one tree, in a folder of Stepgate's own. docs/clean-checks.md has the promises.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Supervision } from "../git/git.ts";
import type { CommandLine, Stream } from "../process/command.ts";
import { endMarked, MARK } from "../process/marks.ts";
import { underStrictShell } from "../process/strict-shell.ts";
import type { Ran } from "../proof/lab.ts";
import { resolvePath } from "../support/settings.ts";
import { cleanEnv, findProgram } from "./clean-env.ts";
import { CleanFolder } from "./clean-folder.ts";
import { copiedBy } from "./copied.ts";
import { clearUnwanted, openSlot, recordsFolderOf, type Slot } from "./folders.ts";
import { type CleanPlace, realPathOf } from "./place.ts";
import { asWithoutBubblewrap, inBubblewrap, inWrapper, sandboxIn } from "./sandbox.ts";
import { mountsFor } from "./sandbox-view.ts";
import { forCheck, forSetup } from "./secret-variables.ts";
import { Turn } from "./turns.ts";

const SETUP_SECONDS = 3600;
const NOT_FOUND = 127;
/** A change of these calls for a new set-up, since native modules are built for one version. */
const RUNTIMES = ["node", "python3"];

export interface CleanCommand {
  run: string;
  folder: string;
  env: NodeJS.ProcessEnv;
  timeoutSeconds: number;
  onOutput?(chunk: string, stream: Stream): void;
}

/** Runs a line, captures its output, and ends what it leaves running. */
export type Execute = (invocation: {
  label: string;
  line: CommandLine;
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutSeconds: number;
  isSetup: boolean;
  onOutput: CleanCommand["onOutput"];
}) => Promise<Ran>;

export interface CleanCheckout {
  /** A real path. It holds exactly the tree, the `copy` files and what the set-up made. */
  top: string;
  /** An empty folder outside `top` that commands may write, at the same path in the sandbox. */
  scratch: string;
  env: NodeJS.ProcessEnv;
  /** If the set-up has failed, no command should be run. */
  failedSetup?: Ran;
  /** A command finds what earlier ones of the same checkout left. */
  run(command: CleanCommand): Promise<Ran>;
}

interface How<Value> {
  env: NodeJS.ProcessEnv;
  execute: Execute;
  supervision: Supervision;
  /** Sets up anew. */
  fresh?: boolean;
  onWait?(): void;
  /** Asked once the turn has come, since another process may have done the work meanwhile. */
  instead?(): Promise<Value | undefined>;
}

export async function inCleanCheckout<Value>(
  place: CleanPlace,
  tree: string,
  how: How<Value>,
  use: (checkout: CleanCheckout) => Promise<Value>,
): Promise<Value> {
  const turn = new Turn(recordsFolderOf(place.gitFolder, place.settings));
  try {
    const number = await turn.wait(place.setup.parallel, how.supervision.signal, () => how.onWait?.());
    const known = await how.instead?.();
    if (known !== undefined) return known;
    const slot = openSlot(place, number);
    // A folder that cannot be removed is no reason to fail a check.
    await clearUnwanted(place).catch(() => {});
    return await use(await checkOut(place, tree, how, slot, turn.mark));
  } finally {
    turn.end();
  }
}

async function checkOut(
  place: CleanPlace,
  tree: string,
  how: How<unknown>,
  slot: Slot,
  mark: string,
): Promise<CleanCheckout> {
  const { settings } = place;
  const { setup, sandbox } = place.setup;
  const { top, scratch, cargoTarget } = slot;
  const [used, copied] = await Promise.all([sandboxIn(sandbox, settings), copiedBy(place)]);
  const allowed = typeof sandbox === "string" ? {} : sandbox;
  const whole = {
    ...cleanEnv(how.env, place),
    CARGO_TARGET_DIR: cargoTarget,
    npm_config_logs_dir: join(scratch, "npm"),
  };
  const passed = allowed.env ?? [];
  const [env, setupEnv] =
    used.kind === "bubblewrap" ? [forCheck(whole, passed, used.network), forSetup(whole, passed)] : [whole, whole];
  const folder = new CleanFolder(place, slot, { ...settings.env, [MARK]: mark });

  function lineOf(command: CleanCommand, cwd: string, isSetup: boolean): CommandLine {
    if (used.kind === "command") {
      const [program = "", ...args] = allowed.command ?? [];
      // A wrapper script comes from the user's checkout, since an agent may have edited the tree's.
      const wrapper = /[\\/]/.test(program) ? resolvePath(program, { ...settings, cwd: place.checkout }) : program;
      return inWrapper([wrapper, ...args], underStrictShell(command.run, {}));
    }
    const line = underStrictShell(command.run, command.env);
    if (used.kind === "none") return line;
    const emptyFile = join(slot.own, "empty");
    writeFileSync(emptyFile, "");
    const network = isSetup || used.network;
    const read = [...folder.objectFolders(), ...(allowed.read ?? [])];
    const write = [top, scratch, cargoTarget, ...(allowed.write ?? [])];
    const mounts = mountsFor(place, command.env, { read, write, network, isSetup, emptyFile });
    return inBubblewrap(line, { mounts, cwd, network }, settings);
  }

  async function run(command: CleanCommand, isSetup: boolean): Promise<Ran> {
    const cwd = join(top, command.folder);
    if (!existsSync(cwd))
      return {
        exitCode: NOT_FOUND,
        timedOut: false,
        durationMs: 0,
        output: `This tree has no folder ${command.folder}.`,
      };
    const { run: label, timeoutSeconds, onOutput } = command;
    const line = lineOf(command, cwd, isSetup);
    try {
      const ran = await how.execute({
        label,
        line,
        cwd,
        env: { ...command.env, [MARK]: mark },
        timeoutSeconds,
        isSetup,
        onOutput,
      });
      return used.kind === "bubblewrap" ? asWithoutBubblewrap(ran) : ran;
    } finally {
      // A daemon that has left its process group would go on writing to the folder.
      if (used.kind !== "bubblewrap") endMarked(mark);
    }
  }

  const runtimes = RUNTIMES.flatMap((name) => findProgram(name, env) ?? []).map(realPathOf);
  const key = JSON.stringify([copied.digest, setup && [setup, allowed.command, allowed.env, runtimes]]);
  const setUp = setup && {
    run: () => run({ ...setup, env: setupEnv, timeoutSeconds: SETUP_SECONDS }, true),
    // A container may see the folder through a file system of its own.
    showsReads: used.kind !== "command",
  };
  const wanted = { tree, key, copies: copied.paths, setUp };
  const failedSetup = await folder.prepare(wanted, how.fresh ?? false, how.supervision);
  return { top, scratch, env, failedSetup, run: (command) => run(command, false) };
}
