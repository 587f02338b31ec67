// The run on show. It is read whole once; after that only what has changed since its last known revision is.
import { Attempts } from "/view/attempts.js";
import { messageOf } from "../lib/format.js";
import { redraw } from "../lib/redraw.js";
import { get, isRefusedAs } from "./api.js";
import { itemsByLoop, withBodies } from "./loops.js";

/** What the reader has done to a run's page, and a redraw must not undo. */
class Reading {
  /** @type {Map<string, unknown>} */
  #kept = new Map();
  /** Grows with each change, for a view that is costly to draw. */
  version = 0;

  /**
   * The first value given for a key stays until `set` changes it.
   * @template Value
   * @param {string} key
   * @param {Value} first
   */
  get(key, first) {
    if (!this.#kept.has(key)) this.#kept.set(key, first);
    return /** @type {Value} */ (this.#kept.get(key));
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    this.#kept.set(key, value);
    this.version += 1;
    redraw();
  }
}

/** @type {Map<string, Reading>} By run, so that a look at another run loses nothing. */
const readings = new Map();

/** @public Named as a type in types.d.ts. */
export class OpenRun {
  /** @type {Map<string, StepState>} */
  steps = new Map();
  /** @type {Map<string, PlanStep>} In order, with the body of each loop that has no list yet. */
  planned = new Map();
  /** @type {Map<string, LoopItem[]>} By loop. */
  items = new Map();
  /** @type {HistoryEntry[]} */
  history = [];
  /** The last revision whose history has been read. */
  revision = 0;
  /** The history has been read to its end at least once. */
  hasHistory = false;
  /** Its work was taken for lost while no server could be asked, so it must be read afresh. */
  isGuessed = false;
  /** @type {Map<string, Fetched<unknown>>} */
  #fetched = new Map();
  /** @type {Map<string, Lead[]>} By the step that they lead from. */
  #leads = new Map();

  /** @param {RunDetail} detail */
  constructor(detail) {
    this.id = detail.run_id;
    this.reading = readings.get(this.id) ?? new Reading();
    readings.set(this.id, this.reading);
    /** @type {RunCard & Pick<RunChanges, "may_cancel">} */
    this.card = detail;
    this.makesCommits = detail.makes_commits;
    this.plan = detail.plan;
    this.hasCheckpoints = detail.has_checkpoints;
    this.parentStep = detail.parent_step;
    this.attempts = new Attempts(detail.plan);
    this.apply(detail);
  }

  get takesCommands() {
    return !this.card.parent && !this.card.read_only;
  }

  /** @param {RunChanges} changes */
  apply({ plan, bodies = [], leads = [], steps, history, history_revision, ...card }) {
    this.card = card;
    if (plan) this.#replan({ plan, bodies, leads });
    // A page of history that is behind the run may name steps of a plan that is still to come.
    for (const step of steps) if (this.planned.has(step.id)) this.steps.set(step.id, step);
    for (const entry of history) {
      this.history.push(entry);
      this.attempts.add(entry);
    }
    this.revision = history_revision;
    this.hasHistory ||= history_revision >= card.revision;
  }

  /** @param {ShownPlan} shown */
  #replan({ plan, bodies, leads }) {
    const steps = withBodies(plan, bodies);
    this.#leads = Map.groupBy(leads, ({ from }) => from);
    this.plan = plan;
    this.planned = new Map(steps.map((step) => [step.id, step]));
    this.steps = new Map(steps.map(({ id }) => [id, { id, status: "pending", attempt: 0, ticket: 0, visits: 0 }]));
    this.items = itemsByLoop(steps);
  }

  /**
   * The step that a name leads to, as the engine has it.
   * @param {string} name
   * @param {PlanStep} from
   * @param {Lead["via"]} [via]  Without it, the name is a step's id.
   */
  stepNamed(name, from, via) {
    const lead = this.#leads.get(from.id)?.find((each) => each.name === name && each.via === via);
    return this.planned.get(lead?.to ?? name)?.id;
  }

  /**
   * An entry's whole event.
   * @param {HistoryEntry} entry
   */
  event({ revision, index }) {
    /** @type {Fetched<RunEvent>} */
    const { value, error } = this.fetched("event", { revision, index });
    return { event: value, error };
  }

  /**
   * The answer of a route that always gives the same. Asking starts the request, and its arrival redraws.
   * @template Value
   * @param {"event" | "patch" | "work"} route
   * @param {Parameters<typeof get>[1]} query
   */
  fetched(route, query) {
    const key = route + JSON.stringify(query);
    if (!this.#fetched.has(key)) {
      this.#fetched.set(key, {});
      get(`/${this.id}/${route}`, query)
        .then((value) => this.#fetched.set(key, { value }))
        .catch((error) => this.#fetched.set(key, { error: messageOf(error) }))
        .finally(redraw);
    }
    return /** @type {Fetched<Value>} */ (this.#fetched.get(key));
  }

  forgetFailures() {
    for (const [key, { error }] of this.#fetched) if (error) this.#fetched.delete(key);
    redraw();
  }
}

export class RunReader {
  /** @type {OpenRun | undefined} */
  run;
  error = "";
  gone = false;
  /** @type {RunCard | undefined} As the stream last had it. */
  heard;
  #due = false;
  #reading = false;
  #closed = false;

  /** @param {string} id */
  constructor(id) {
    this.id = id;
    this.catchUp();
  }

  /** @param {RunNews} news */
  hear({ run_id, run }) {
    if (run_id !== this.id) return;
    this.heard = run;
    const isKnown =
      run && this.run && run.revision <= this.run.revision && run.interrupted === this.run.card.interrupted;
    if (!isKnown || run.read_only) this.catchUp();
  }

  /** However often this is called, one request is out at a time, and one always follows the last call. */
  async catchUp() {
    this.#due = true;
    if (this.#reading) return;
    this.#reading = true;
    while (this.#due && !this.#closed) {
      this.#due = false;
      try {
        await this.#readOn();
        Object.assign(this, { error: "", gone: false });
      } catch (error) {
        Object.assign(this, { error: messageOf(error), gone: isRefusedAs(error, "unknown_run") });
      }
      redraw();
    }
    this.#reading = false;
  }

  close() {
    this.#closed = true;
  }

  async #readOn() {
    if (this.run && !this.run.isGuessed) this.run.apply(await get(`/${this.id}/changes`, { after: this.run.revision }));
    else this.run = new OpenRun(await get(`/${this.id}`));
    this.#due ||= this.run.revision < this.run.card.revision;
  }
}
