// The commands that show a run's code, and prove it.
import { type Command, Option } from "commander";
import { isRefusal } from "../engine/refusal.ts";
import { CommandFailed, messageOf } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { shellWord } from "../support/shell-word.ts";
import { describeChanges } from "./changes.ts";
import { print } from "./terminal.ts";
import { accepted, refused, withRuntime } from "./with-runtime.ts";

export function addCodeCommands(program: Command, settings: Settings): void {
  program
    .command("diff")
    .description("print what a run changed, or one of its steps, as a patch")
    .argument("<run>")
    .argument("[step]", "a step or a group")
    .option("--stat", "list the files instead")
    .action((id: string, step: string | undefined, { stat }) =>
      withRuntime(settings, async (runtime) => {
        const [run, code] = [accepted(await runtime.read(id)), await runtime.code()];
        const changes = await code.changes(run, step);
        if (isRefusal(changes)) throw refused(changes);
        if (stat) return print(describeChanges(changes));
        const patch = await code.exactPatch(run, changes);
        // A pipe gets the exact bytes. A terminal gets them escaped, since an agent may have written control codes.
        if (process.stdout.isTTY) print(patch.toString().trimEnd());
        else await new Promise((resolve) => process.stdout.write(patch, resolve));
      }),
    );

  program
    .command("proof")
    .description("say whether a commit's change came out of a run, and holds in a clean checkout")
    .argument("[commit]", "any name of a commit", "HEAD")
    .option("--base <ref>", "judge the change from here, and not from where its branch left the default one")
    .option("--workflow <name>", "also require the gates of this workflow; if repeated, any one will do", another)
    .option("--from <file>", "read a record or an export in place of the store, and run the checks afresh")
    .option("--no-run", "run nothing, and use only the evidence that is kept")
    .addOption(new Option("--fresh", "make all the evidence again").conflicts("run"))
    .option("--json", "print JSON")
    .addOption(new Option("--markdown", "print a summary for a pull request").conflicts("json"))
    .addOption(new Option("--record", "print the proof's record, for --from").conflicts(["json", "markdown"]))
    .action((commit: string, options) =>
      withRuntime(settings, async (runtime) => (await import("./proof.ts")).printProof(runtime, commit, options)),
    );

  program
    .command("pre-push")
    .description("refuse a push that has no proof; the hook of `init --git-hook` runs this")
    .argument("<remote>")
    .argument("[url]")
    .option("--then-hook", "then run the rest of the repository's hook, with the same input")
    .action((remote: string, url: string | undefined, options) =>
      withRuntime(settings, async (runtime) =>
        (await import("./pre-push.ts")).prePush(runtime, { remote, url, ...options }),
      ),
    );

  program
    .command("tests")
    .description("say which tests a change shows, breaks, changes and loses")
    .argument("[base]", "by default, where the branch left the default one")
    .argument("[commit]", "by default, the working tree")
    .option("--fresh", "make all the evidence again")
    .option("--json", "print JSON")
    .addOption(new Option("--markdown", "print a summary for a pull request").conflicts("json"))
    .action((base: string | undefined, commit: string | undefined, options) =>
      withRuntime(settings, async () => (await import("./tests.ts")).printTests(settings, { base, commit }, options)),
    );

  program
    .command("put-back")
    .description("undo changes to protected files; a failed attempt gives the agent this command")
    .argument("<list>")
    .action(async (file: string) => {
      const { putBackListed } = await import("../workspace/put-back.ts");
      try {
        const { count, undo } = putBackListed(file);
        print(`Put back ${count} file(s). If the changes were the user's, tell them that this undoes it:`);
        print(`stepgate put-back ${shellWord(undo)}`);
      } catch (error) {
        throw new CommandFailed(`Could not put the files back: ${messageOf(error)}`);
      }
    });
}

function another(name: string, earlier: string[] = []): string[] {
  return [...earlier, name];
}
