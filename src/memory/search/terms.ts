import { head } from "../../base/text.ts";
import { stem } from "./stem.ts";

const LONGEST_TERM = 64;

const STOP_WORDS = new Set(
  `a about above after again against all also am an and any are as at be because been before being below between both
  but by can could d did do does doing during each few for from further had has have having he her here hers herself
  him himself his how i if in into is it its itself just ll m me might more most must my myself no nor not now of on
  once only or other our ours ourselves own re s same shall she should so some such t than that the their theirs them
  themselves then there these they this those through to too until ve very was we were what when where which while who
  whom whose why will with would you your yours yourself yourselves
  的 了 是 在 和 吗 呢 の は が を に へ と で も か です ます`.split(/\s+/),
);

const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
// Unspaced text is segmented in pieces, because Intl.Segmenter takes quadratic time.
const RUN = new RegExp(`((?:(?=[${UNSPACED}])${LETTER}){1,500})|(?:(?![${UNSPACED}])${LETTER})+`, "gu");
const ACCENTS_AND_INVISIBLES = /[\u0300-\u036f]|\p{Default_Ignorable_Code_Point}/gu;
const NEGATED_VERB = /\b[a-z]{2,6}n['’]t\b/gi;
const CAMEL_HUMP = /(?<=\p{Ll})(?=\p{Lu})/u;

let segmenter: Intl.Segmenter | undefined;

/** The words by which a text is searched, in order: without case, accents, suffixes or stop words. */
export function termsOf(text: string): string[] {
  const plain = text.normalize("NFKD").replace(ACCENTS_AND_INVISIBLES, "").normalize("NFC").replace(NEGATED_VERB, "");
  return [...plain.matchAll(RUN)]
    .flatMap(([run, unspaced]) => (unspaced ? segmentsOf(run) : withParts(run)))
    .map((word) => head(word.toLowerCase(), LONGEST_TERM))
    .filter((word) => !STOP_WORDS.has(word))
    .map(stem);
}

function segmentsOf(run: string): string[] {
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  return Array.from(segmenter.segment(run), ({ segment }) => segment);
}

/** `readSettings` is found by its whole name and by `settings`. */
function withParts(word: string): string[] {
  const parts = word.split(CAMEL_HUMP);
  return parts.length > 1 ? [word, ...parts] : parts;
}
