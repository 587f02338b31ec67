import { asCounted, asIndex, asNumber, isNumeric } from "./coerce.ts";
import { fail } from "./errors.ts";
import { percentFormat } from "./format/percent.ts";
import { boundedInteger, checkDigits, checkTextLength, repeatText, spend, spendItems } from "./limits.ts";
import { str } from "./print.ts";
import { isTuple, kindOf, tuple, type Value } from "./values.ts";

/** Applies one of `+ - * / // % ** ~`. */
export function calculate(operator: string, left: Value, right: Value): Value {
  if (operator === "~") return concatenate(str(left), str(right));
  if (isNumeric(asCounted(left)) && isNumeric(asCounted(right))) {
    if (operator === "+" && typeof left === "string" && typeof right === "string")
      fail('"+" could add these long integers or join them. Convert one with | int, or join them with ~');
    const [a, b] = [asNumber(left), asNumber(right)];
    const divides = operator === "**" ? b < 0 && Number(a) === 0 : "//%".includes(operator) && Number(b) === 0;
    if (divides) fail("division by zero");
    const whole = typeof a === "bigint" && typeof b === "bigint" && operator !== "/" && !(operator === "**" && b < 0);
    return whole ? boundedInteger(onIntegers(operator, a, b)) : onFloats(operator, Number(a), Number(b));
  }
  if (operator === "%" && typeof left === "string") return percentFormat(left, right);
  if (operator === "+" && typeof left === "string" && typeof right === "string") return concatenate(left, right);
  if (operator === "+" && Array.isArray(left) && Array.isArray(right) && isTuple(left) === isTuple(right)) {
    spendItems(left.length + right.length);
    return like(left, left.concat(right));
  }
  if (operator === "*") {
    const [sequence, times] = isNumeric(left) ? [right, left] : [left, right];
    if (typeof sequence === "string") return repeatText(sequence, asIndex(times));
    if (Array.isArray(sequence)) return like(sequence, repeatItems(sequence, asIndex(times)));
  }
  return fail(`"${operator}" does not work on ${kindOf(left)} and ${kindOf(right)}`);
}

/** Counts no work: V8 copies the two texts only when the result is read, and reading is counted. */
export function concatenate(left: string, right: string): string {
  checkTextLength(left.length + right.length);
  return left + right;
}

function like(model: Value[], items: Value[]): Value[] {
  return isTuple(model) ? tuple(items) : items;
}

function repeatItems(items: Value[], times: number): Value[] {
  const length = items.length * Math.max(0, times);
  spendItems(length);
  return Array.from({ length }, (_, index) => items[index % items.length] ?? null);
}

function onIntegers(operator: string, a: bigint, b: bigint): bigint {
  if (operator === "+") return a + b;
  if (operator === "-") return a - b;
  if (!Number.isFinite(Number(a) * Number(b))) spend(500);
  if (operator === "*") return a * b;
  if (operator === "**") {
    if (a >= -1n && a <= 1n) return b === 0n ? 1n : a ** (2n - (b % 2n));
    const digits = Math.min(Math.log10(Math.abs(Number(a))), 308) * Number(b);
    checkDigits(digits);
    spend(digits / 8);
    return a ** b;
  }
  // Python rounds the quotient down, so the remainder takes the sign of the divisor.
  const remainder = ((a % b) + b) % b;
  return operator === "%" ? remainder : (a - remainder) / b;
}

function onFloats(operator: string, a: number, b: number): number {
  if (operator === "+") return a + b;
  if (operator === "-") return a - b;
  if (operator === "*") return a * b;
  if (operator === "/") return a / b;
  if (operator === "**") {
    const power = a === 1 ? 1 : a ** b;
    if (!Number.isFinite(power) && Number.isFinite(a) && Number.isFinite(b)) fail("the power is not a finite number");
    return power;
  }
  const rest = a % b;
  const remainder = rest === 0 ? 0 * Math.sign(b) : rest < 0 === b < 0 ? rest : rest + b;
  return operator === "%" ? remainder : Math.round((a - remainder) / b) || 0 * (a / b);
}
