import type { Owner } from "../engine/run.ts";
import { type CommandLine, type CommandOptions, type CommandResult, runCommand } from "./command.ts";
import { CommandHelper } from "./command-helper.ts";
import { GroupNotes } from "./group-notes.ts";

/**
 * Runs one owner's commands. Node spawns by forking, which blocks the thread for a time that grows with the process's
 * memory. For a lone command that is still the shortest way. Beside others it would hold them all up, so a small helper
 * process does the forking. It also starts whatever must leave nothing, because it ends its commands the moment that
 * this process dies.
 */
export class Spawner {
  readonly #groups: GroupNotes;
  readonly #helper: CommandHelper;
  #running = 0;

  constructor(notesFolder: string, owner: Owner) {
    this.#groups = new GroupNotes(notesFolder, owner);
    this.#helper = new CommandHelper(notesFolder, { ...owner, worker: `${owner.worker}-helper` });
  }

  async run(command: CommandLine, options: CommandOptions): Promise<CommandResult> {
    const isAlone = this.#running++ === 0 && !options.leavesNothing;
    try {
      return await (isAlone ? runCommand(command, options, this.#groups) : this.#helper.run(command, options));
    } finally {
      this.#running -= 1;
    }
  }

  endStrays(lost: Owner[]): void {
    this.#groups.endStrays(lost);
  }

  close(): void {
    this.#groups.close();
    this.#helper.close();
  }
}
