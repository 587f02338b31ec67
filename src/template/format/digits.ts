import { fail } from "../errors.ts";
import { repeatText, spendText } from "../limits.ts";
import { floatText, scaled } from "../numbers.ts";

const RADIXES: Record<string, number> = { b: 2, o: 8, x: 16, X: 16 };

export interface Notation {
  /** One of Python's presentation types, or nothing. */
  type: string;
  precision?: number;
  /** The `#` flag. */
  alternate: boolean;
}

/** A printed number in two parts, so that padding can go between them. */
export interface Numeral {
  prefix: string;
  digits: string;
}

/** `sign` goes before zero and positive numbers: `+`, a space or nothing. */
export function integerNumeral(value: bigint, { type, precision = 0, alternate }: Notation, sign: string): Numeral {
  const radix = RADIXES[type];
  const digits = (value < 0 ? -value : value).toString(radix);
  spendText(digits.length * 8);
  return {
    prefix: (value < 0 ? "-" : sign) + (alternate && radix ? `0${type}` : ""),
    digits: repeatText("0", precision - digits.length) + (type === "X" ? digits.toUpperCase() : digits),
  };
}

export function floatNumeral(value: number, notation: Notation, sign: string): Numeral {
  const { type } = notation;
  const size = Math.abs(value) * (type === "%" ? 100 : 1);
  const digits = (Number.isFinite(size) ? finite(size, notation) : floatText(size)) + (type === "%" ? "%" : "");
  return {
    prefix: value < 0 || Object.is(value, -0) ? "-" : sign,
    digits: /[EFG]/.test(type) ? digits.toUpperCase() : digits,
  };
}

export function character(code: bigint): string {
  return code >= 0 && code <= 0x10ffff ? String.fromCodePoint(Number(code)) : fail("there is no such character");
}

export function fixed(size: number, places: number, keepPoint = false): string {
  return pointed(String(scaled(size, places)).padStart(places + 1, "0"), places, keepPoint);
}

function finite(size: number, { type, precision, alternate }: Notation): string {
  if (type === "" && precision === undefined) return floatText(size);
  const places = precision ?? 6;
  if (/[fF%]/.test(type)) return fixed(size, places, alternate);
  if (/[eE]/.test(type)) return scientific(size, places, alternate).text;
  const significant = Math.max(1, places);
  const { text, exponent } = scientific(size, significant - 1, alternate);
  const plain = exponent >= -4 && exponent < (type === "" ? significant - 1 : significant);
  const full = plain ? fixed(size, significant - 1 - exponent, alternate) : text;
  const short = alternate ? full : full.replace(/(?:\.0*|(\.\d*[1-9])0*)(?=e|$)/, "$1");
  return type === "" && !/[.e]/.test(short) ? `${short}.0` : short;
}

function scientific(size: number, places: number, keepPoint: boolean): { text: string; exponent: number } {
  let exponent = Number(size.toExponential(100).split("e")[1]);
  // Rounding can carry into a new digit.
  if (String(scaled(size, places - exponent)).length > places + 1) exponent++;
  const digits = String(scaled(size, places - exponent)).padStart(places + 1, "0");
  const power = (exponent < 0 ? "-" : "+") + String(Math.abs(exponent)).padStart(2, "0");
  return { text: `${pointed(digits, places, keepPoint)}e${power}`, exponent };
}

function pointed(digits: string, places: number, keepPoint: boolean): string {
  const whole = digits.length - places;
  return places === 0 && !keepPoint ? digits : `${digits.slice(0, whole)}.${digits.slice(whole)}`;
}
