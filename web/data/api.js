import { t } from "../text/text.js";

class Refused extends Error {
  /** @param {{ code: string, message: string }} refusal */
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

/**
 * @template Reply
 * @param {string} path  Under /api/runs.
 * @param {Record<string, string | number | boolean | undefined>} query
 * @returns {Promise<Reply>}
 */
export function get(path, query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return request(`${path}?${new URLSearchParams(given)}`);
}

/**
 * @param {string} id
 * @param {"approve" | "reject" | "waive" | "answer" | "rewind" | "cancel"} action
 * @param {object} body
 * @returns {Promise<Position & { agent_waiting: boolean }>}
 */
export function post(id, action, body) {
  const headers = { "Content-Type": "application/json" };
  return request(`/${id}/${action}`, { method: "POST", headers, body: JSON.stringify(body) });
}

/**
 * A run that somebody else has just deleted is as good as deleted.
 * @param {string} id
 */
export async function deleteRun(id) {
  await request(`/${id}`, { method: "DELETE" }).catch((error) => isUnknownRun(error) || Promise.reject(error));
}

/** @param {unknown} error */
export function isUnknownRun(error) {
  return error instanceof Refused && error.code === "unknown_run";
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function request(path, options) {
  const response = await fetch(`/api/runs${path}`, options).catch(() => Promise.reject(new Error(t.unreachable)));
  // The sign-in page is served in place of this one.
  if (response.status === 401) location.reload();
  const reply = await response.json().catch(() => Promise.reject(new Error(t.unreachable)));
  if (!response.ok) throw new Refused(reply.refused);
  return reply;
}
