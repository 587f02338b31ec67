// A proof for the terminal and for a pull request. Both lead with what was fixed, and how we know.
import { clip, headlineOf } from "../base/text.ts";
import type { ListedTest } from "../proof/comparing.ts";
import type { TestKind } from "../proof/comparison.ts";
import { BEGAN_WITH, BETWEEN_STEPS, describeFiles } from "./code.ts";
import { plain } from "./markdown.ts";
import type { ProofView, RunView, TestsView } from "./proof.ts";
import { countTests, describePassing, describeSettings, gistOf, HEADINGS, nameOfTest } from "./tests.ts";

const MOST_ITEMS = 10;
const MOST_ROWS = 20;

/** A sentence, or a heading with its items. */
export interface Fact {
  text: string;
  items?: string[];
  /** A reviewer should not miss it. */
  isStressed?: boolean;
}

export function proofText(view: ProofView): string {
  const { proved, commit, missing, run } = view;
  const changes = (run?.changes ?? []).map((list) => `${list.step}: ${describeFiles(list)}`);
  const local = [
    ...listed("Changes, in every attempt", changes),
    ...(run?.cwd ? [{ text: `Folder: ${run.cwd}` }] : []),
  ];
  return [
    `${proved ? "Proved" : "Not proved"}: ${commit.slice(0, 12)}${proved && run?.title ? ` ${clip(run.title, 200)}` : ""}`,
    ...missing.map((gap) => gap.replace(/^/gm, "  ")),
    ...[...factsOf(view), ...local].flatMap(({ text, items }) =>
      items ? [`${text}:`, ...items.map((item) => `  ${item}`)] : text,
    ),
  ].join("\n");
}

export function proofMarkdown(view: ProofView): string {
  const { proved, commit, missing, run } = view;
  const title = proved && run?.title ? ` ${plain(clip(run.title, 200))}` : "";
  const gaps = missing.slice(0, MOST_ITEMS).map((gap) => ({ text: headlineOf(gap, 1000), isStressed: true }));
  const deleted = run?.changes?.flatMap(({ files }) => files).filter(({ status }) => status === "deleted") ?? [];
  return [
    `### ${proved ? "Proved" : "Not proved"} by Stepgate: \`${commit.slice(0, 12)}\`${title}`,
    ...inMarkdown([
      ...gaps,
      ...factsOf(view),
      ...listed("Deleted by a step", [...new Set(deleted.map(({ path }) => path))]),
    ]),
    ...(run ? ["", ...stepTable(run)] : []),
  ].join("\n");
}

export function inMarkdown(facts: Fact[]): string[] {
  return facts.flatMap(({ text, items = [], isStressed }) => {
    const said = plain(items.length > 0 ? `${text}:` : text);
    const more = items.length > MOST_ITEMS ? [`and ${items.length - MOST_ITEMS} more`] : [];
    return [
      `- ${isStressed ? `**${said}**` : said}`,
      ...[...items.slice(0, MOST_ITEMS), ...more].map((item) => `  - ${plain(item)}`),
    ];
  });
}

export function testsListed(tests: TestsView, kinds: readonly TestKind[]): Fact[] {
  const lineOf = (kind: TestKind, test: ListedTest): string => {
    const gist = kind === "shown" || kind === "broken" ? gistOf(test.message) : "";
    return gist ? `${nameOfTest(test)}. ${kind === "shown" ? "Before" : "Now"}: ${gist}` : nameOfTest(test);
  };
  return kinds.flatMap((kind) =>
    listed(
      HEADINGS[kind],
      tests[kind].map((test) => lineOf(kind, test)),
      kind !== "known" && kind !== "flaky",
    ),
  );
}

export function countsOf(tests: TestsView, command = "", base = ""): Fact[] {
  const others = (["broken", "changed", "lost", "known", "flaky"] as const).flatMap((kind) =>
    tests[kind].length > 0 || kind === "broken" ? `${tests[kind].length} ${kind}` : [],
  );
  const passing = describePassing({ passed: tests.passed, isByExitCode: tests.by_exit_code });
  const against = tests.from_start
    ? "They cannot run on the base, so its later commits are not judged. Against where the run began"
    : base
      ? `Against ${base.slice(0, 12)}`
      : "In all";
  return [
    {
      text: `${passing}, with "${clip(command, 200)}". ${against}: ${tests.shown.length} shown, ${others.join(", ")}.`,
    },
    ...describeSettings(tests.settings).map((text) => ({ text })),
  ];
}

export function factsOf(view: ProofView): Fact[] {
  const { proved, base, earlier_commits, differing_files, tests, sandbox, run } = view;
  const checks = run?.checks ?? [];
  const showsNothing = proved && tests?.shown.length === 0;
  return [
    ...listed("Files that differ", differing_files),
    ...listed("Changed with no run, as the policy allows", view.exempt_files),
    ...(tests ? testsListed(tests, ["shown", "broken"]) : []),
    ...(showsNothing
      ? [{ text: "No test shows the change: all that pass with it also pass without it.", isStressed: true }]
      : []),
    ...(run ? acceptanceIn(run, tests) : []),
    ...(tests ? testsListed(tests, ["changed", "lost"]) : []),
    ...(run ? decisionsIn(run) : []),
    ...(tests ? [...countsOf(tests, tests.command, base), ...testsListed(tests, ["known", "flaky"])] : []),
    ...listed(
      "Checks in a clean checkout, by exit code",
      checks.map(({ step, command, passed }) => `${step}: ${clip(command, 200)} (${passed ? "passed" : "not met"})`),
    ),
    ...listed(
      `Earlier commits of the branch, ${view.earlier_proved ? "which are proved too" : "which no step made"}`,
      earlier_commits.map(({ id, subject }) => `${id.slice(0, 12)} ${clip(subject, 100)}`),
      !view.earlier_proved,
    ),
    ...(sandbox && (tests || checks.length > 0) ? [{ text: `Sandbox: ${sandbox}.` }] : []),
    ...(run ? aboutRun(run, proved) : []),
  ];
}

function acceptanceIn({ accepted }: RunView, tests: TestsView | undefined): Fact[] {
  if (!accepted) return [];
  const { by, comment, reasons } = accepted;
  const count = tests ? tests.changed.length + tests.lost.length : 0;
  const text = `${by} accepted the changes to ${countTests(accepted.between ? count : accepted.tests.length)} that used to pass`;
  const why = [
    comment && `Their comment: ${comment}`,
    reasons && `The agent's report: ${clip(reasons.replace(/\s+/g, " "), 600)}`,
  ];
  const items = why.flatMap((words) => words || []);
  return [
    { text: items.length > 0 ? text : `${text}.`, items: items.length > 0 ? items : undefined, isStressed: true },
  ];
}

function decisionsIn({ waivers, accepted_edits = [], approvals, reviews, follow_ups = [] }: RunView): Fact[] {
  const onTree = (isSame: boolean): string => (isSame ? "this change" : "an earlier state of the files");
  return [
    ...listed(
      `Follow-ups of ${follow_ups[0]?.follows}`,
      follow_ups.map(({ run_id, by, comment }) =>
        comment ? `${run_id}, for ${by}: ${headlineOf(comment)}` : `${run_id}, for ${by}: mended to fit a newer base`,
      ),
    ),
    ...listed(
      "Waivers",
      waivers.map(({ step, by, comment }) => `${step}, waived by ${by}: ${comment}`),
      true,
    ),
    ...listed(
      "Edits that a gate had not passed",
      accepted_edits.map(
        ({ step, by, comment }) => `accepted by ${by}, on a rewind to ${step}${comment ? `: ${comment}` : ""}`,
      ),
      true,
    ),
    ...listed(
      "Reviews",
      reviews.map(
        ({ step, by, is_author, on_tree }) =>
          `${step}: ${by}, ${is_author ? "the author" : "not the author"} (${onTree(on_tree)})`,
      ),
    ),
    ...listed(
      "Approvals",
      approvals.map(({ step, by, on_tree }) => `${step}: ${by} (${onTree(on_tree)})`),
    ),
  ];
}

function aboutRun(run: RunView, proved: boolean): Fact[] {
  const {
    run_id,
    workflow,
    began_at,
    began_with,
    between_steps,
    changed_nothing,
    skipped,
    untouched = [],
    agents,
  } = run;
  const began = began_at ? `, from ${began_at.slice(0, 12)}` : "";
  const by = agents.length > 0 ? `, with ${agents.join(", ")}` : "";
  return [
    { text: `${proved ? "Run" : "Nearest run"}: ${run_id} of ${workflow}${began}${by}.` },
    ...listed(BEGAN_WITH, began_with ? [describeFiles(began_with)] : [], true),
    ...listed(BETWEEN_STEPS, between_steps ? [describeFiles(between_steps)] : [], true),
    ...(changed_nothing ? [{ text: "The run ended on the files that it began with.", isStressed: true }] : []),
    ...listed("Skipped, as the workflow allows", skipped),
    ...listed("Untracked files that no step changed", untouched),
  ];
}

function listed(text: string, items: string[], isStressed = false): Fact[] {
  return items.length > 0 ? [{ text, items, isStressed }] : [];
}

/** Of a long run the last steps are shown. */
function stepTable({ steps, changes = [] }: RunView): string[] {
  const rows = steps.slice(-MOST_ROWS).map(({ id, status, waived, commit }) => {
    const changed = changes.filter(({ step }) => step === id).map((list) => plain(describeFiles(list)));
    const state = `${waived ? "waived" : status}${commit ? `, ${commit.slice(0, 12)}` : ""}`;
    return `| ${[plain(id), state, changed.join("; ")].join(" | ")} |`;
  });
  const earlier = steps.length > rows.length ? [`| ${steps.length - rows.length} earlier steps | | |`] : [];
  return ["| Step | State | Changes |", "|---|---|---|", ...earlier, ...rows];
}
