// Agents that the server starts: what they spend, what holds them up, and what mends that.
import { attendance, lacksCarrier } from "../data/live.js";
import { copyable, meter, withCode } from "../lib/controls.js";
import { ask } from "../lib/dialog.js";
import { dayAndClock, duration, elapsed, messageOf, money, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { html, nothing } from "../lib/lit.js";
import { toast } from "../lib/toast.js";
import { t } from "../text/text.js";
import { act } from "./actions.js";
import { itemName, names, whole } from "./parts.js";

/** @type {Record<Unit, (amount: number) => string>} */
const WRITERS = {
  usd: money,
  tokens: (amount) => t.agents.tokens(number(amount)),
  minutes: (amount) => duration(amount * 60_000),
};
const UNITS = /** @type {Unit[]} */ (Object.keys(WRITERS));

/** @param {Amounts} amounts */
export function amountsOf(amounts) {
  return UNITS.flatMap((unit) => (amounts[unit] === undefined ? [] : WRITERS[unit](amounts[unit]))).join(" · ");
}

/**
 * For the run's header. A unit that has a limit is shown against it.
 * @param {OpenRun} run
 */
export function spending(run) {
  const { spent = {}, ended_at } = run.card;
  const budgets = (run.plan.agents && !ended_at && attendance(run).budgets) || [];
  const own = budgets.find(({ scope }) => scope === "run")?.budget ?? {};
  const unlimited = amountsOf(Object.fromEntries(Object.entries(spent).filter(([unit]) => !(unit in own))));
  const limits = budgets.flatMap(({ scope, budget, spent }) =>
    UNITS.flatMap((unit) => {
      const [limit, used = 0] = [budget[unit], spent[unit]];
      if (limit === undefined) return [];
      const words = t.agents.ofBudget[scope](WRITERS[unit](used), WRITERS[unit](limit));
      return html`<li class="budget">${meter(Math.min(used, limit), limit)}${words}</li>`;
    }),
  );
  return html`${unlimited ? html`<li class="spent" title=${t.agents.spent}>${icon("agent")}${unlimited}</li>` : nothing}${limits}`;
}

/**
 * One card for each cause, since one action mends it for every step.
 * @param {OpenRun} run
 */
export function obstacles(run) {
  const byCause = Map.groupBy(run.attempts.waits.heldUp, ({ obstacle }) => obstacle?.obstacle?.cause ?? "cannot_start");
  // Without a carrier nothing tries again, and resuming the run does.
  const isCarried = !lacksCarrier(run);
  return [...byCause].map(([cause, attempts]) => {
    const entry = /** @type {HistoryEntry} */ (attempts[0]?.obstacle);
    const { at, retry_at, obstacle } = entry;
    const shortfall = obstacle?.shortfall;
    const title = t.agents.heldUp[cause](names(attempts.map(({ start }) => itemName(start))));
    const retry = () => act(run, "retry", {}).catch((error) => toast(messageOf(error)));
    const action = shortfall
      ? html`<button type="button" class="button primary" @click=${() => askToRaise(run, shortfall)}>${t.agents.raise}</button>`
      : html`<button type="button" class="button ${retry_at ? "" : "primary"}" @click=${retry}>${icon("refresh")}${t.agents.tryNow}</button>`;
    return html`<section class="decision obstacle" aria-label=${title}>
      <header>${icon(retry_at ? "queued" : "waiting")}<h2>${title}</h2><span class="quiet">${t.waitingFor(elapsed(at))}</span></header>
      <div class="asked">
        <div>
          ${shortfall ? html`<p>${spentOf(shortfall)}</p>` : whole(run, entry, (event) => "obstacle" in event && html`<p class="why">${withCode(event.obstacle.reason)}</p>`)}
          <p class="quiet">${retry_at && isCarried ? t.agents.triesAgain(dayAndClock(retry_at)) : t.agents.noAttemptLost}</p>
        </div>
        ${run.takesCommands && (isCarried || shortfall) ? action : nothing}
      </div>
    </section>`;
  });
}

/** @param {Shortfall} shortfall */
function spentOf({ scope, unit, spent, limit }) {
  return t.agents.spentOf[scope](WRITERS[unit](spent), WRITERS[unit](limit));
}

/**
 * @param {OpenRun} run
 * @param {Shortfall} shortfall
 */
function askToRaise(run, shortfall) {
  const { scope, unit, spent } = shortfall;
  ask({
    title: t.agents.raise,
    body: () => html`<p>${spentOf(shortfall)}</p>`,
    field: { label: t.agents.newLimit[unit], required: true, isNumber: true },
    action: t.agents.raise,
    async confirm(typed) {
      if (!(Number(typed) > spent)) throw new Error(t.agents.limitTooLow(WRITERS[unit](spent)));
      await act(run, "budget", { budget: { [unit]: Number(typed) }, batch: scope === "batch" });
    },
  });
}

/** @param {NonNullable<HistoryEntry["call"]>} call */
export function callFacts({ client, model, usd, tokens, durationMs }) {
  const minutes = durationMs === undefined ? undefined : durationMs / 60_000;
  return [client, model, amountsOf({ usd, tokens, minutes })].filter(Boolean).join(" · ");
}

/** @param {Attempt} attempt */
export function agentCalls({ calls }) {
  const all = calls.flatMap(({ call }) => call ?? []);
  const [denied, opens] = [
    new Set(all.flatMap((call) => call.denied ?? [])),
    new Set(all.flatMap(({ open }) => open ?? [])),
  ];
  if (all.length === 0) return nothing;
  return html`<div class="calls">
    <h3 class="label">${t.agents.agent}</h3>
    ${all.map((call) => html`<p><strong>${call.agent}</strong> <span class="quiet">${callFacts({ ...call, client: call.client === call.agent ? undefined : call.client })}</span></p>`)}
    ${[...opens].map((command) => html`<p class="quiet">${t.agents.toOpen} ${copyable(command)}</p>`)}
    ${denied.size > 0 ? html`<h3 class="label">${t.agents.denied}</h3><ul>${[...denied].map((use) => html`<li><code>${use}</code></li>`)}</ul>` : nothing}
  </div>`;
}
