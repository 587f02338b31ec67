// Follows a run's files while a claim is at work on them. What it sees is recorded only when the claim ends.
import { lastNumberOf, type Trail } from "../../engine/code.ts";
import { authorOfChecks } from "../../engine/gates.ts";
import { GitError } from "../../git/git.ts";
import type { Author, Link } from "../../proof/chain.ts";
import { Chain } from "../../workspace/chain.ts";
import { type Files, lookAtFiles, trailOf } from "../../workspace/files.ts";
import type { Assignment } from "../work/assignment.ts";

export class Lookout {
  readonly #assignment: Assignment;
  /** The run's own chain, and then the links seen since. */
  #chain: Chain | undefined;
  /** The last look, until something runs that may change the files. */
  #files: Files | undefined;
  /** Who gets the next link. */
  #writer: Author | undefined;

  /** `chain` has links that an earlier claim saw. */
  constructor(assignment: Assignment, chain?: Chain) {
    this.#assignment = assignment;
    this.#chain = chain;
  }

  get trail(): Trail | undefined {
    return this.#chain && trailOf(this.#assignment.run, this.#chain, this.#files?.chain !== undefined);
  }

  async files(): Promise<Files> {
    const { run, settings } = this.#assignment;
    this.#files ??= await lookAtFiles(run, settings, { from: this.#chain, author: this.#writer });
    this.#chain = this.#files.chain ?? this.#chain;
    return this.#files;
  }

  /** For work that cannot do without a checkpoint. */
  async chain(): Promise<Chain> {
    const { chain, missed } = await this.files();
    if (!chain) throw new GitError(missed);
    return chain;
  }

  /** A check or a hook runs in the folder, so the next change is its own. */
  blameCheck(): void {
    const { run, work } = this.#assignment;
    this.#blame(authorOfChecks(run, work));
  }

  /** The next change is the step's: its block has run, or a clean check, which writes nothing here. */
  blameStep(): void {
    this.#blame({ kind: "step" });
  }

  /** The last look followed a hook, which changed only the layout of these files. */
  noteReformatted(reformatted: string[]): void {
    const { git, links } = this.#chain as Chain;
    this.#chain = new Chain(git, links.with(-1, { ...(links.at(-1) as Link), author: { kind: "check", reformatted } }));
    this.blameCheck();
  }

  /** From now on these files count as the step's work. */
  giveToStep(adopts: string[]): void {
    const [chain, number] = [this.#chain as Chain, lastNumberOf(this.#assignment.run.code) + 1];
    this.#chain = chain.with(number, [{ to: chain.latest, author: { kind: "step" }, adopts }]);
    this.blameCheck();
  }

  #blame(writer: Author): void {
    this.#writer = writer;
    this.#files = undefined;
  }
}
