// Tests by kind, each of which folds open on its failure and on the diff of its file.
import { changedLines } from "../diff/lines.js";
import { failure, notice } from "../lib/controls.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { revealed, spelt } from "../lib/unseen.js";
import { t } from "../text/text.js";
import { asPrinted } from "./output.js";
import { fold, names } from "./parts.js";

/**
 * @typedef {keyof typeof KINDS} Kind
 * @typedef {Partial<Record<Kind, ListedTest[]>> & Pick<TestsSeen, "more">} Lists
 * @typedef {{ from: (string | undefined)[], to: string }} Sides  A file is compared with the first of `from` in which it differs.
 */

const KINDS = /** @type {const} */ ({
  broken: "failed",
  changed: "waiting",
  lost: "waiting",
  failing: "pending",
  shown: "completed",
  flaky: "waived",
  known: "pending",
});
const TESTS_AT_FIRST = 5;

/**
 * @param {OpenRun} run
 * @param {string} key  Tells these lists from the others of the run.
 * @param {Lists} lists
 * @param {Sides} sides
 * @param {Kind[]} [first]  Otherwise what needs a person comes first.
 */
export function testLists(run, key, lists, sides, first = []) {
  const kinds = new Set([...first, .../** @type {Kind[]} */ (Object.keys(KINDS))]);
  return [...kinds].map((kind) => {
    const [tests = [], unlisted = 0] = [lists[kind], lists.more?.[kind]];
    if (tests.length === 0) return nothing;
    // An edited test is the one to read, so it is never behind "Show more".
    const ordered = tests.toSorted((one, other) => Number(Boolean(other.edited)) - Number(Boolean(one.edited)));
    const shown = ordered.slice(0, run.reading.get(`${key} ${kind}`, TESTS_AT_FIRST));
    const showMore = () => run.reading.set(`${key} ${kind}`, 10 * shown.length);
    return html`<div class="tests tests-${kind} tone-${KINDS[kind]}">
      <h3><strong>${t.tests.kinds[kind]} ${tests.length + unlisted}</strong> ${t.tests.meanings[kind]}</h3>
      ${shown.map((test) => testRow(run, `${key} ${kind} ${JSON.stringify([test.file, test.name, test.nth])}`, kind, test, sides))}
      ${tests.length > shown.length ? html`<button type="button" class="link-button" @click=${showMore}>${t.tests.more(tests.length - shown.length)}</button>` : nothing}
      ${unlisted > 0 ? html`<p class="quiet">${t.tests.unlisted(unlisted)}</p>` : nothing}
    </div>`;
  });
}

/** The tests that a decision is about: those that the step's own gate saw, or else the last gate before it. */
export class ReviewedTests {
  /**
   * @param {OpenRun} run
   * @param {Attempt} attempt
   */
  constructor(run, { step, ticket, checks, held }) {
    this.run = run;
    this.key = `tests ${ticket}`;
    const hasGate = Boolean(run.planned.get(step)?.tests);
    const entry = hasGate ? checks.at(-1) : metGates(run).at(-1);
    this.seen = seenIn(run, entry);
    this.earlierStep = hasGate ? undefined : entry?.step;
    this.isLoaded = !entry || run.event(entry).event !== undefined;
    const { changed = [], lost = [], more } = (hasGate && !held && this.seen) || {};
    this.toAccept = [...changed, ...lost];
    /** How many tests that used to pass an approval would accept as changed or lost. */
    this.accepts = this.toAccept.length > 0 ? this.toAccept.length + (more?.changed ?? 0) + (more?.lost ?? 0) : 0;
  }

  view() {
    const { run, key, seen, earlierStep, toAccept } = this;
    if (!seen) return nothing;
    const accepted = html`<strong>${t.acceptsTests(names(toAccept.map(nameOf)))}</strong>`;
    return html`${toAccept.length > 0 ? notice("waiting", "alert", accepted) : nothing}
      <div class="reviewed-tests">
        ${earlierStep ? html`<p class="quiet">${t.tests.asSeenBy(earlierStep)}</p>` : nothing}
        ${testLists(run, key, seen, { from: [seen.base, seen.start, seen.found], to: seen.tree })}
        ${seen.gate === "green" ? html`<p class="quiet">${seen.isByExitCode ? t.tests.byExitCode : t.tests.passing(seen.passed)} ${seen.settings.length > 0 ? t.tests.settings(names(seen.settings)) : nothing}</p>` : nothing}
      </div>`;
  }
}

/**
 * The last checks of each completed step that has a `tests` gate.
 * @param {OpenRun} run
 */
function metGates({ planned, steps, attempts }) {
  return [...planned.values()].flatMap(({ id, tests }) =>
    tests && steps.get(id)?.status === "completed" ? (attempts.of(id).at(-1)?.checks.at(-1) ?? []) : [],
  );
}

/**
 * @param {OpenRun} run
 * @param {HistoryEntry | undefined} entry
 */
function seenIn(run, entry) {
  const event = entry && run.event(entry).event;
  return event && "evidence" in event ? event.evidence?.find(({ tests }) => tests)?.tests : undefined;
}

/** @param {ListedTest} test */
function nameOf({ name, file }) {
  return name || file || t.tests.wholeSuite;
}

/**
 * @param {OpenRun} run
 * @param {string} key
 * @param {Kind} kind
 * @param {ListedTest} test
 * @param {Sides} sides
 */
function testRow(run, key, kind, test, sides) {
  const { file, name, message = "", edited, unloaded, now } = test;
  const printed = asPrinted(message).trim();
  const gist = printed.replace(/\n\s+at [\s\S]*/, "").replace(/\s+/g, " ");
  const summary = html`<span class="about">
    <span>${revealed(nameOf(test))}</span>
    ${name && file ? html`<code class="quiet">${revealed(file)}</code>` : nothing}
    ${now ? html`<small>${t.tests.now[now]}</small>` : nothing}
    ${unloaded ? html`<small>${t.tests.unloaded}</small>` : nothing}
    ${edited ? html`<small class="edited">${icon("alert")}${t.tests.edited}</small>` : nothing}
    ${gist ? html`<code class="gist">${kind === "shown" ? `${t.tests.before} ` : ""}${spelt(gist)}</code>` : nothing}
  </span>`;
  return fold(
    run,
    { key, kind: "test", open: false },
    summary,
    () => html`${printed ? html`<pre>${spelt(printed)}</pre>` : nothing}
      ${edited ? editSinceRed(run, key, test, sides.to) : nothing}
      ${file ? diffOf(run, key, file, sides, t.tests.wholeChange) : nothing}
      ${file || printed ? nothing : html`<p class="quiet">${t.tests.noFile}</p>`}`,
  );
}

/**
 * @param {OpenRun} run
 * @param {string} key
 * @param {ListedTest} test
 * @param {string} to
 */
function editSinceRed(run, key, { file, name }, to) {
  // A file that could not load has failed without a name.
  const from = metGates(run)
    .map((entry) => seenIn(run, entry))
    .findLast((seen) => seen?.failing.some((test) => test.file === file && [name, ""].includes(test.name)))?.tree;
  return from ? diffOf(run, `${key} edit`, file, { from: [from], to }, t.tests.sinceRed) : nothing;
}

/**
 * @param {OpenRun} run
 * @param {string} key
 * @param {string} path
 * @param {Sides} sides
 * @param {string} heading
 */
function diffOf(run, key, path, { from: trees, to }, heading) {
  for (const from of trees.filter(Boolean)) {
    /** @type {Fetched<Pick<Review, "patch" | "cut">>} */
    const { value, error } = run.fetched("patch", { from, to, path });
    if (error) return failure(error, () => run.forgetFailures());
    if (!value) return html`<p class="quiet">${t.loading}</p>`;
    if (value.patch)
      return html`<p class="quiet">${heading}</p><div class="diff">${changedLines(run, key, value.patch)}</div>`;
  }
  return html`<p class="quiet">${t.tests.sameFile}</p>`;
}
