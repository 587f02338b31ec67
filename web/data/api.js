import { t } from "../text/text.js";

const PATIENCE_MS = 20_000;
/** For the requests that have Git look at a whole worktree. */
const PATIENCE_WITH_FILES_MS = 120_000;
const READS_FILES = /\/(diff|work|patch|proof|task|review|restore)$/;

export class Refused extends Error {
  /** @param {{ code: string, message: string }} refusal */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/** @typedef {Record<string, string | number | boolean | undefined>} Query */

/**
 * @template Reply
 * @param {string} path  Under /api/runs.
 * @param {Query} query
 * @returns {Promise<Reply>}
 */
export function get(path, query = {}) {
  return request(`/runs${path}?${encoded(query)}`, {}, READS_FILES.test(path) ? PATIENCE_WITH_FILES_MS : PATIENCE_MS);
}

/**
 * @param {string} id
 * @param {"approve" | "reject" | "waive" | "answer" | "rewind" | "cancel" | "retry" | "budget"} action
 * @param {object} body
 * @returns {Promise<Position & { agent_waiting: boolean, revision: number }>}
 */
export function post(id, action, body) {
  return request(`/runs/${id}/${action}`, posting(body), "files" in body ? PATIENCE_WITH_FILES_MS : PATIENCE_MS);
}

/**
 * It is answered once the work has begun.
 * @param {Offer} to
 * @param {object} body
 * @returns {Promise<import("../../src/runtime/deputy/orders.ts").Begun>}
 */
export function order(to, body) {
  return request(`/${to}`, posting(body), PATIENCE_WITH_FILES_MS);
}

/** @param {object} body */
function posting(body) {
  return { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
}

/**
 * Gives false, and deletes nothing, if the run has changed since `updated_at`. One that somebody else has just deleted is
 * as good as deleted.
 * @param {string} id
 * @param {string | undefined} updated_at
 */
export async function deleteRun(id, updated_at) {
  try {
    await request(`/runs/${id}?${encoded({ updated_at })}`, { method: "DELETE" });
  } catch (error) {
    if (isRefusedAs(error, "stale_ticket")) return false;
    if (!isRefusedAs(error, "unknown_run")) throw error;
  }
  return true;
}

/**
 * @param {unknown} error
 * @param {string} code
 */
export function isRefusedAs(error, code) {
  return error instanceof Refused && error.code === code;
}

/**
 * @param {string} path  Under /api.
 * @param {RequestInit} options
 */
export async function request(path, options = {}, patienceMs = PATIENCE_MS) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), patienceMs);
  const response = await fetch(`/api${path}`, { ...options, signal: patience.signal }).catch(() => undefined);
  // The sign-in page is served in place of this one.
  if (response?.status === 401) location.reload();
  const reply = await response?.json().catch(() => undefined);
  clearTimeout(timer);
  if (response?.ok && reply) return reply;
  if (reply?.refused) throw new Refused(reply.refused);
  const cause = patience.signal.aborted ? t.tooSlow : response ? t.strangeReply(response.status) : t.unreachable;
  throw new Error(options.method ? `${cause} ${t.mayBeDone}` : cause);
}

/** @param {Query} query */
function encoded(query) {
  return new URLSearchParams(
    Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])),
  );
}
