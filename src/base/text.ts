const LISTED_NAMES = 10;
const LONGEST_NAME = 200;

/** The first `length` UTF-16 units of a text, or one fewer where that would split a character. */
export function head(text: string, length: number): string {
  const splitsPair = (text.codePointAt(length - 1) ?? 0) > 0xffff;
  return text.slice(0, splitsPair ? length - 1 : length);
}

/** The last `length` UTF-16 units of a text, or one fewer where that would split a character. */
export function tail(text: string, length: number): string {
  return text.slice(-length).replace(/^\p{Surrogate}/u, "");
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${head(text, length - 1)}…`;
}

export function quote(name: string): string {
  return JSON.stringify(clip(name, LONGEST_NAME));
}

/** `"a", "b" and "c"`, cut short so that a message stays readable however large the workflow is. */
export function listNames(names: readonly string[], conjunction: "and" | "or" = "and"): string {
  const shown = names.slice(0, LISTED_NAMES).map(quote);
  if (names.length > shown.length) shown.push(`${names.length - shown.length} more`);
  const last = shown.pop() ?? "";
  return shown.length === 0 ? last : `${shown.join(", ")} ${conjunction} ${last}`;
}

/** ` Did you mean "x"?` if one of the known names is a near miss for what was typed, otherwise nothing. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  if (typed.length > LONGEST_NAME) return "";
  let likely: string | undefined;
  let shortest = Math.min(3, Math.ceil(typed.length / 3)) + 1;
  for (const name of known) {
    if (Math.abs(name.length - typed.length) >= shortest) continue;
    const distance = editDistance(typed.toLowerCase(), name.toLowerCase());
    if (distance < shortest) [likely, shortest] = [name, distance];
  }
  return likely === undefined ? "" : ` Did you mean ${quote(likely)}?`;
}

function editDistance(from: string, to: string): number {
  const row = Array.from({ length: to.length + 1 }, (_, index) => index);
  let distance = to.length;
  for (let i = 0; i < from.length; i++) {
    let diagonal = i;
    distance = i + 1;
    for (let j = 1; j <= to.length; j++) {
      const above = row[j] ?? 0;
      distance = Math.min(above + 1, distance + 1, diagonal + (from[i] === to[j - 1] ? 0 : 1));
      [diagonal, row[j]] = [above, distance];
    }
  }
  return distance;
}

/** Linux starts no program with a variable of over 128 KiB. */
export function fitsVariable(text: string): boolean {
  return new TextEncoder().encode(text).length <= 100 * 1024 && !text.includes("\0");
}

/** The first line. If that only introduces a list, the first item too. */
export function headlineOf(text: string, length = 300): string {
  const [first = "", item] = text.trim().split(/\r?\n/, 2);
  return clip(first.endsWith(":") && item?.trim() ? `${first} ${item.trim()} …` : first, length);
}
