const LONGEST = 60;

/** The first characters of a text, as many as an outline shows. */
export function label(text: string): string {
  return [...text.slice(0, LONGEST * 2)].slice(0, LONGEST).join("");
}
