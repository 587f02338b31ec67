// What the workflow says of a step: what is to be done, and what holds it.
import { sourceOf } from "../data/loops.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { t } from "../text/text.js";
import { output, prose, textOf } from "./output.js";
import { choose, fold } from "./parts.js";

const GATES = /** @type {const} */ ([
  ["agent", "agent"],
  ["verify", "shield"],
  ["tests", "shield"],
  ["protect", "lock"],
  ["readOnly", "lock"],
  ["outputSchema", "braces"],
  ["approval", "person"],
  ["commit", "commit"],
  ["route", "route"],
  ["onFailure", "rejected"],
]);

/** @param {PlanStep} plan */
export function gateMarks(plan) {
  return GATES.filter(([gate]) => plan[gate]).map(
    ([gate, name]) =>
      html`<span class="gate" role="img" aria-label=${t.gates[gate]} title=${t.gates[gate]}>${icon(name)}</span>`,
  );
}

/**
 * @param {OpenRun} run
 * @param {PlanStep} plan
 * @param {StepState} step
 */
export function definition(run, plan, { covers, commit }) {
  const { id, description, instruction, skill, args, task, verify, outputSchema, maxAttempts, maxVisits } = plan;
  const jumped = [...run.attempts.jumps.values()].filter(({ from }) => from === id).map(({ to }) => to);
  const { facts } = t;
  /** @type {(name: string, via?: Lead["via"]) => View} */
  const link = (name, via) => {
    const target = run.stepNamed(name, plan, via);
    return target === undefined
      ? html`<span>${name}</span>`
      : html`<button type="button" class="link-button" @click=${() => choose(target)}>${name}</button>`;
  };
  const steps = (/** @type {string[] | undefined} */ names) => names?.map((name) => link(name));
  /** @type {[string, View[] | undefined][]} */
  const rows = [
    [facts.skill, code(skill && `/${skill.replace(/^\//, "")} ${args ?? ""}`.trim())],
    [facts.args, code(!skill && args)],
    [t.agents.agent, code(plan.agent)],
    [facts.type, code(task?.type)],
    [facts.group, code(plan.group)],
    [facts.needs, steps(plan.needs?.filter(({ required }) => required).map(({ step }) => step))],
    [facts.after, steps(plan.needs?.filter(({ required }) => !required).map(({ step }) => step))],
    [facts.uses, steps(plan.uses)],
    [facts.condition, code(task?.condition)],
    [facts.loop, code(task?.loop && textOf(task.loop.over).replace(/\s+/g, " ").slice(0, 300))],
    [facts.loop, code(plan.forEach && sourceOf(plan.forEach))],
    [facts.verify, verify?.commands.map(check)],
    [facts.tests, plan.tests ? [t.gates[plan.tests]] : []],
    [facts.protect, [...files(plan.protect), ...covered(covers?.protect)]],
    [facts.recheck, [...files(plan.recheck), ...covered(covers?.recheck)]],
    [facts.files, plan.readOnly ? [t.gates.readOnly] : []],
    [facts.commit, commit ? code(commit.slice(0, 12)) : plan.commit ? [t.gates.commit] : []],
    [facts.approval, plan.approval ? [t.gates.approval] : []],
    [facts.route, plan.route && routes(plan.route, (name) => link(name, "route"))],
    [facts.onFailure, plan.onFailure ? [link(plan.onFailure, "route")] : []],
    [facts.next, plan.next?.map((name) => link(name, "next"))],
    [facts.jumped, steps(jumped)],
    [
      facts.limits,
      [maxAttempts > 1 && t.mostAttempts(maxAttempts), maxVisits && t.mostVisits(maxVisits)].flatMap((limit) =>
        limit ? html`<span>${limit}</span>` : [],
      ),
    ],
  ];
  const filled = rows.filter(([, values]) => values?.length);
  return html`${description ? html`<p class="description">${description}</p>` : nothing}
    ${instruction ? html`<div><h3 class="label">${t.instruction}</h3>${prose(instruction)}</div>` : nothing}
    ${filled.length > 0 ? html`<dl class="facts">${filled.map(([name, values]) => html`<dt>${name}</dt><dd>${values}</dd>`)}</dl>` : nothing}
    ${outputSchema ? fold(run, { key: `schema ${id}`, kind: "plain", open: false }, t.gates.outputSchema, () => output(run, `schema ${id}`, "JSON Schema", outputSchema)) : nothing}
    ${task ? fold(run, { key: `task ${id}`, kind: "plain", open: false }, t.definition, () => output(run, `task ${id}`, t.asWritten, task.inputs, "fields")) : nothing}`;
}

/** @param {string | Check} entry */
function check(entry) {
  if (typeof entry === "string") return code(entry);
  const { run, use, folder, expect, contains, message } = entry;
  const notes = [
    use && t.check.named(use),
    folder && t.check.inFolder(folder),
    contains && t.check.mustPrint(contains),
  ];
  return html`<span class="line-of-facts">
    ${code(run)}${expect ? html`<strong>${t.check.mustFail}</strong>` : nothing}
    <span class="quiet">${notes.filter(Boolean).join(" · ")}</span>
    ${message ? html`<span class="line-of-facts quiet">${message}</span>` : nothing}
  </span>`;
}

/** @param {FileEntry[]} entries */
function files(entries = []) {
  return entries.map((entry) => {
    if (typeof entry === "string") return code(entry);
    const notes = [t.check.named(entry.use), entry.folder && t.check.inFolder(entry.folder)];
    return html`<span class="line-of-facts">${code(...entry.globs)}<span class="quiet">${notes.filter(Boolean).join(" · ")}</span></span>`;
  });
}

/**
 * @param {NonNullable<PlanStep["route"]>} route
 * @param {(name: string) => View} link
 */
function routes({ key, pass, to }, link) {
  /** @type {(value: string, target: View) => View} */
  const row = (value, target) => html`<span class="line-of-facts">${code(`${key}: ${value}`)} → ${target}</span>`;
  return [
    ...pass.map((value) => row(value, t.goesOn)),
    ...Object.entries(to).map(([value, name]) => row(value, link(name))),
  ];
}

/** @param {number | undefined} count */
function covered(count) {
  return count === undefined ? [] : [html`<span class=${count > 0 ? "quiet" : "error"}>${t.code.covers(count)}</span>`];
}

/** @param {(string | false | undefined)[]} texts */
function code(...texts) {
  return texts.filter(Boolean).map((text) => html`<code>${text}</code>`);
}
