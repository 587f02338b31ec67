import { fail } from "./errors.ts";
import { boundedInteger, checkDigits, spendText } from "./limits.ts";

const LONGEST_DECIMAL = 10_000;
const PREFIXES = new Map([
  ["0b", 2],
  ["0o", 8],
  ["0x", 16],
]);

/** A float as Python prints it: `2.0`, `1e-05`, `1e+16`. */
export function floatText(value: number): string {
  if (Number.isNaN(value)) return "nan";
  if (!Number.isFinite(value)) return value > 0 ? "inf" : "-inf";
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const size = Math.abs(value);
  if (size < 1e-4 || size >= 1e16) return value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** Python's `float(text)`. */
export function parseDecimal(text: string): number | undefined {
  spendText(text.length);
  const trimmed = text.trim().toLowerCase();
  if (trimmed.length > LONGEST_DECIMAL) return undefined;
  if (/^[+-]?nan$/.test(trimmed)) return NaN;
  if (/^[+-]?inf(inity)?$/.test(trimmed)) return trimmed.startsWith("-") ? -Infinity : Infinity;
  if (/(?<!\d)_|_(?!\d)/.test(trimmed)) return undefined;
  return /^[+-]?([\d_]+(\.[\d_]*)?|\.[\d_]+)(e[+-]?[\d_]+)?$/.test(trimmed)
    ? Number(trimmed.replaceAll("_", ""))
    : undefined;
}

/** Python's `int(text, base)`. Base 0 takes the base from a prefix. */
export function parseInteger(text: string, base = 10): bigint | undefined {
  spendText(text.length);
  const [, sign, written] = /^([+-]?)(\w+)$/.exec(text.trim().toLowerCase()) ?? [];
  if (written === undefined || /^_|__|_$/.test(written)) return undefined;
  const prefixed = PREFIXES.get(written.slice(0, 2));
  const radix = base || (prefixed ?? 10);
  const digits = prefixed === radix ? written.slice(2) : written;
  if (digits === "" || radix < 2 || radix > 36) return undefined;
  let value = 0n;
  for (const digit of digits) {
    if (digit === "_") continue;
    const worth = Number.parseInt(digit, radix);
    if (Number.isNaN(worth)) return undefined;
    spendText(digits.length / 8);
    value = boundedInteger(value * BigInt(radix) + BigInt(worth));
  }
  return sign === "-" ? -value : value;
}

export function truncate(value: number): bigint {
  return Number.isFinite(value) ? BigInt(Math.trunc(value)) : fail(`${floatText(value)} cannot become an int`);
}

/** `value` times 10 to the `places`, to the nearest integer with halves going to the even one, computed exactly. */
export function scaled(value: number | bigint, places: number): bigint {
  checkDigits(Math.abs(places));
  let whole = value;
  let doublings = 0;
  for (; typeof whole === "number" && !Number.isInteger(whole); doublings++) whole *= 2;
  spendText(8 * (doublings + Math.abs(places)));
  const power = 10n ** BigInt(Math.abs(places));
  const top = BigInt(whole < 0 ? -whole : whole) * (places > 0 ? power : 1n);
  const bottom = (1n << BigInt(doublings)) * (places < 0 ? power : 1n);
  const quotient = top / bottom;
  const excess = 2n * (top % bottom) - bottom;
  const rounded = excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient;
  return value < 0 ? -rounded : rounded;
}

/** Python's `round(value, places)`, which keeps the type. */
export function round(value: number | bigint, places: number): number | bigint {
  if (typeof value === "bigint") return places >= 0 ? value : scaled(value, places) * 10n ** BigInt(-places);
  if (!Number.isFinite(value) || value === 0) return value;
  return Math.sign(value) * Number(`${scaled(Math.abs(value), places)}e${-places}`);
}
