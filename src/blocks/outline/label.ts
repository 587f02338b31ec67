const LONGEST = 60;

export function label(text: string): string {
  return [...text.slice(0, LONGEST * 2)].slice(0, LONGEST).join("");
}
