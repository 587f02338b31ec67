const ESCAPE = "\u001b";
/** What a terminal takes for a colour or a move of the cursor. */
const CODE = new RegExp(`${ESCAPE}(?:\\[[0-?]*[@-~]|\\(B)`, "g");
const UNFINISHED_CODE = new RegExp(`${ESCAPE}(?:\\[[0-?]{0,64}|\\()?$`);

/** A text as a terminal shows it. */
export interface Uncoloured {
  shown: string;
  /** Where a character of `shown` stands in the text. */
  positionOf(index: number): number;
}

export function hasColours(text: string): boolean {
  return text.includes(ESCAPE);
}

export function codesIn(text: string): string {
  return text.match(CODE)?.join("") ?? "";
}

/** A code that the text ends in the middle of is left out too, and is where the end of `shown` stands. */
export function uncoloured(text: string): Uncoloured {
  if (!hasColours(text)) return { shown: text, positionOf: (index) => index };
  const whole = text.replace(UNFINISHED_CODE, "");
  const positions = new Uint32Array(whole.length + 1);
  let [count, next] = [0, 0];
  for (const { index, 0: code } of whole.matchAll(CODE)) {
    while (next < index) positions[count++] = next++;
    next += code.length;
  }
  while (next <= whole.length) positions[count++] = next++;
  return { shown: whole.replace(CODE, ""), positionOf: (index) => positions[index] ?? whole.length };
}
