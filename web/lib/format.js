import { language, t } from "../text/text.js";
import { html } from "./lit.js";

const UNITS = /** @type {const} */ ([
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
]);

const clockFormat = new Intl.DateTimeFormat(language, { timeStyle: "medium", hourCycle: "h23" });
const dayFormat = new Intl.DateTimeFormat(language, { dateStyle: "medium" });
const numberFormat = new Intl.NumberFormat(language);

/** @param {number} usd */
export const money = (usd) =>
  new Intl.NumberFormat(language, {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: usd < 0.1 ? 4 : 2,
  }).format(usd);
/** @param {string} at */
export const clock = (at) => clockFormat.format(new Date(at));
/** @param {string} at */
export const day = (at) => dayFormat.format(new Date(at));
/** @param {string} at */
export const dayAndClock = (at) => `${day(at)} ${clock(at)}`;
/** @param {number} value */
export const number = (value) => numberFormat.format(value);

/**
 * In its largest `parts` units, as in "2m 5s".
 * @param {number} ms
 */
export function duration(ms, parts = 2) {
  if (ms < 1000) return t.units.millisecond(Math.max(0, Math.round(ms)));
  const first = UNITS.findIndex(([, size]) => ms >= size);
  return UNITS.slice(first, first + parts)
    .flatMap(([unit, size], at) => {
      const count = Math.floor((ms % (UNITS[first + at - 1]?.[1] ?? Infinity)) / size);
      return count > 0 ? t.units[unit](count) : [];
    })
    .join(" ");
}

/**
 * Up to now if it has not ended, and then in whole seconds, since the page ticks no faster.
 * @param {string} from
 * @param {string} [to]
 */
export function elapsed(from, to) {
  const ms = (to ? Date.parse(to) : Date.now()) - Date.parse(from);
  return !to && ms < 1000 ? t.units.second(0) : duration(ms);
}

/** @param {string} at */
export function ago(at, idle = false) {
  const ms = Date.now() - Date.parse(at);
  const text = ms < 60_000 ? t.justNow : (idle ? t.idleFor : t.ago)(duration(ms, 1));
  return html`<time datetime=${at} title=${dayAndClock(at)}>${text}</time>`;
}

/** @param {string} path */
export function folderName(path) {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
