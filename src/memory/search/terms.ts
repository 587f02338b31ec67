// Terms are stored, so any change to them needs a migration that indexes the memories again. That is why `stemmer` is pinned.
import { stemmer } from "stemmer";
import { head } from "../../base/text.ts";
import { JOINED_LETTERS, joinedTermsOf } from "./joined.ts";

const LONGEST_TERM = 64;

const STOP_WORDS = new Set(
  `a about above after again against all also am an and any are as at be because been before being below between both
  but by can could d did do does doing during each few for from further had has have having he her here hers herself
  him himself his how i if in into is it its itself just ll m me might more most must my myself no nor not now of on
  once only or other our ours ourselves own re s same shall she should so some such t than that the their theirs them
  themselves then there these they this those through to too until ve very was we were what when where which while who
  whom whose why will with would you your yours yourself yourselves
  的 了 是 在 和 吗 呢 の は が を に へ と で も か です ます
  은 는 이 가 을 를 의 에 도 와 과 로 에서 에게 으로 한다 하다 합니 습니 니다`.split(/\s+/),
);

const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
const RUN = new RegExp(`((?:(?=[${JOINED_LETTERS}])${LETTER})+)|(?:(?![${JOINED_LETTERS}])${LETTER})+`, "gu");
const ACCENTS_AND_INVISIBLES = /[\u0300-\u036f]|\p{Default_Ignorable_Code_Point}/gu;
const NEGATED_VERB = /\b[a-z]{2,6}n['’]t\b/gi;
/** A hump of camelCase, or a change between Latin letters and others. */
const SEAM =
  /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{sc=Latin})(?=[^\P{L}\p{sc=Latin}])|(?<=[^\P{L}\p{sc=Latin}])(?=\p{sc=Latin})/u;
const ENGLISH = /^[a-z]+$/;

/** The words by which a text is searched, in order: without case, accents, suffixes or stop words. */
export function termsOf(text: string): string[] {
  const plain = text.normalize("NFKD").replace(ACCENTS_AND_INVISIBLES, "").normalize("NFC").replace(NEGATED_VERB, "");
  return [...plain.matchAll(RUN)]
    .flatMap(([run, joined]) => (joined ? joinedTermsOf(run) : withParts(run)))
    .map((word) => head(word.toLowerCase(), LONGEST_TERM))
    .filter((word) => !STOP_WORDS.has(word))
    .map((word) => (ENGLISH.test(word) ? stemmer(word) : word));
}

/** `readSettings` is found by its whole name and by `settings`, and `Redisом` by `Redis`. */
function withParts(word: string): string[] {
  const parts = word.split(SEAM);
  return parts.length > 1 ? [word, ...parts] : parts;
}
