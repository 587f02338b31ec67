// M. F. Porter's suffix-stripping algorithm of 1980. Stems are stored, so changing it takes a migration.

const DOUBLE_SUFFIXES = suffixTable(`ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent
  eli>e ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive
  biliti>ble logi>log`);
const DERIVING_SUFFIXES = suffixTable("icate>ic ative> alize>al iciti>ic ical>ic ful> ness>");
const LAST_SUFFIX = /(al|ance|ence|er|ic|able|ible|ant|ement|ment|ent|(?<=[st])ion|ou|ism|ate|iti|ous|ive|ize)$/;

/** The stem of a lower-case English word. Any other word is left as it is. */
export function stem(word: string): string {
  if (!/^[a-z]{3,}$/.test(word)) return word;
  let result = withoutTense(word.replace(/(ss|i)es$|([^s])s$/, "$1$2"));
  if (result.endsWith("y") && hasVowel(result.slice(0, -1))) result = `${result.slice(0, -1)}i`;
  result = DERIVING_SUFFIXES(DOUBLE_SUFFIXES(result));
  const root = result.replace(LAST_SUFFIX, "");
  if (measure(root) > 1) result = root;
  if (result.endsWith("e")) {
    const rest = result.slice(0, -1);
    if (measure(rest) > 1 || (measure(rest) === 1 && !endsShort(rest))) result = rest;
  }
  return result.endsWith("ll") && measure(result) > 1 ? result.slice(0, -1) : result;
}

function withoutTense(word: string): string {
  if (word.endsWith("eed")) return measure(word.slice(0, -3)) > 0 ? word.slice(0, -1) : word;
  const root = word.replace(/(ed|ing)$/, "");
  if (root === word || !hasVowel(root)) return word;
  if (/(at|bl|iz)$/.test(root)) return `${root}e`;
  if (/([^aeiouylsz])\1$/.test(root)) return root.slice(0, -1);
  return measure(root) === 1 && endsShort(root) ? `${root}e` : root;
}

/** Replaces the longest of the suffixes, written `from>to`, provided that a syllable comes before it. */
function suffixTable(rules: string): (word: string) => string {
  const replacements = new Map(rules.split(/\s+/).map((rule) => rule.split(">") as [string, string]));
  const pattern = new RegExp(`(?:${[...replacements.keys()].join("|")})$`);
  return (word) =>
    word.replace(pattern, (suffix, at: number) =>
      measure(word.slice(0, at)) > 0 ? (replacements.get(suffix) ?? "") : suffix,
    );
}

/** `c` for each consonant and `v` for each vowel. A `y` is a vowel after a consonant. */
function shapeOf(word: string): string {
  let shape = "";
  for (const letter of word) shape += "aeiou".includes(letter) || (letter === "y" && shape.endsWith("c")) ? "v" : "c";
  return shape;
}

function measure(word: string): number {
  return shapeOf(word).split("vc").length - 1;
}

function hasVowel(word: string): boolean {
  return shapeOf(word).includes("v");
}

function endsShort(word: string): boolean {
  return shapeOf(word).endsWith("cvc") && !/[wxy]$/.test(word);
}
