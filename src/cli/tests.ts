// `stepgate tests`.
import { TEST_KINDS } from "../proof/comparison.ts";
import { verdictOn } from "../proof/verdict.ts";
import { compareChange } from "../runtime/proof/change.ts";
import { hiddenAt } from "../runtime/proof/notes.ts";
import type { Settings } from "../support/settings.ts";
import { forOthers, testsView } from "../view/proof.ts";
import { countsOf, inMarkdown, testsListed } from "../view/proof-text.ts";
import { describeComparison, describeSandbox, describeSuiteFault } from "../view/tests.ts";
import { gitHere, withBench } from "./bench.ts";
import { EXIT } from "./main.ts";
import { print, printJson } from "./terminal.ts";

const VERDICTS = {
  ok: { words: "Nothing is broken", exitCode: 0 },
  needs_person: { words: "Old tests are changed or lost, which a person must accept", exitCode: EXIT.waiting },
  broken: { words: "Tests are broken", exitCode: EXIT.refused },
  cannot_tell: { words: "The tests cannot tell", exitCode: EXIT.refused },
};

export async function printTests(
  settings: Settings,
  names: { base?: string; commit?: string },
  { fresh, json, markdown }: { fresh?: boolean; json?: boolean; markdown?: boolean },
): Promise<void> {
  const git = gitHere(settings);
  const found = await withBench(settings, fresh ? "fresh" : undefined, (bench) => compareChange(git, names, bench));
  const { comparison, base, commit, tree, command } = found;
  const problem = found.problem ?? (comparison.fault && describeSuiteFault(comparison.fault));
  const verdict = verdictOn(comparison, found.problem !== undefined);
  const [view, sandbox] = [testsView(comparison), describeSandbox(found.sandbox)];
  const { words, exitCode } = VERDICTS[verdict];
  const heading = `${words}: ${commit?.slice(0, 12) ?? "the working tree"}, against ${base?.slice(0, 12) ?? "nothing"}`;
  if (json) printJson({ verdict, problem, base, commit, tree, command, sandbox, ...view });
  else if (markdown) {
    const facts = [
      ...(problem ? [{ text: problem.split("\n")[0] ?? "" }] : []),
      ...testsListed(view, TEST_KINDS),
      ...countsOf(view, command, base),
    ];
    print([`### ${heading}`, ...inMarkdown(forOthers(facts, hiddenAt(settings, git.root)))].join("\n"));
  } else
    print(
      [heading, ...(found.problem ? [found.problem] : describeComparison(comparison)), `Sandbox: ${sandbox}.`].join(
        "\n",
      ),
    );
  process.exitCode = exitCode;
}
