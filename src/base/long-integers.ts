// Values travel as JSON, whose numbers are doubles here. An integer whose digits a double would change travels as text.

/** Such text counts as a number, even if a double has the same digits: rows and tools' arguments give that as text too. */
export function isLongInteger(text: string): boolean {
  return /^-?[1-9]\d{15,}$/.test(text) && !Number.isSafeInteger(Number(text));
}

export function wouldBeRounded(text: string): boolean {
  return isLongInteger(text) && String(Number(text)) !== text;
}

/** Its digits may have been rounded. A short float such as 6.02e23 is no such number. */
export function isUnsafeInteger(value: unknown): value is number {
  return Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?[\d.]{16}/.test(String(value));
}
