// Scripts that have no spaces between words, or that attach particles and articles to them.
// Such text is indexed under each of its short stretches, so that a word is found whatever it is joined to.

interface Family {
  /** As the inside of a character class. */
  letters: string;
  termsOf(run: string): string[];
}

const scripts = (names: string): string => names.replace(/\s*(\w+)/g, String.raw`\p{sc=$1}`);

/** Includes the plural and the copula, which are attached in the same way. */
const KOREAN_PARTICLES =
  /(?:에서|에게|한테|으로|까지|부터|보다|처럼|마다|이다|입니다|[들은는이가을를의에도와과로만]){1,3}$/;
const ARABIC_ARTICLE = /^[وف]?(?:[بك]?ال|لل)(?=..)/;
/** Hiragana is left out, since it mostly spells grammar. */
const NOUN_LETTERS = /\p{scx=Han}{2,}|\p{scx=Katakana}{2,}/gu;

const FAMILIES: Family[] = [
  {
    letters: String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}`,
    termsOf: (run) => [...segmentsOf(run), ...(run.match(NOUN_LETTERS) ?? []).flatMap((noun) => stretchesOf(noun, 2))],
  },
  {
    letters: scripts("Hangul"),
    termsOf(run) {
      // The forms of a one-syllable word share no pair of syllables, so the bare word is indexed too.
      const bare = run.replace(KOREAN_PARTICLES, (particles, at: number) => (at === 0 ? particles.charAt(0) : ""));
      return [...(bare.length === 1 ? [bare] : []), ...stretchesOf(run, 2)];
    },
  },
  {
    letters: scripts("Thai Lao Khmer Myanmar"),
    termsOf(run) {
      // Normalising took the vowel AM apart, and the segmenter's dictionary has it whole.
      const whole = run.replaceAll("\u0e4d\u0e32", "\u0e33").replaceAll("\u0ecd\u0eb2", "\u0eb3");
      return [...segmentsOf(whole), ...stretchesOf(whole, 4)];
    },
  },
  {
    letters: String.raw`\p{scx=Arabic}\p{sc=Hebrew}`,
    termsOf(run) {
      // Vowel marks are optional, and the tatweel only stretches a word.
      const word = run.replace(/[\p{M}\u0640]/gu, "").replace(ARABIC_ARTICLE, "");
      return [word, ...stretchesOf(word, 3)];
    },
  },
  {
    letters: scripts(`Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Ethiopic
      Javanese Balinese Buginese Tai_Le New_Tai_Lue Tai_Tham Tai_Viet`),
    termsOf: (run) => [run, ...stretchesOf(run, 3)],
  },
  { letters: scripts("Yi"), termsOf: (run) => [...run, ...stretchesOf(run, 2)] },
];

export const JOINED_LETTERS = FAMILIES.map(({ letters }) => letters).join("");

/** One group for each family. Runs are cut into pieces, because Intl.Segmenter takes quadratic time. */
const RUN = new RegExp(FAMILIES.map(({ letters }) => `([${letters}]{1,500})`).join("|"), "gu");

let segmenter: Intl.Segmenter | undefined;

/** The terms of a text that holds nothing but `JOINED_LETTERS`. */
export function joinedTermsOf(text: string): string[] {
  return [...text.matchAll(RUN)].flatMap(([run, ...groups]) => [
    ...new Set(FAMILIES[groups.indexOf(run)]?.termsOf(run).filter(Boolean)),
  ]);
}

function segmentsOf(run: string): string[] {
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  return Array.from(segmenter.segment(run), ({ segment }) => segment);
}

function stretchesOf(run: string, length: number): string[] {
  const letters = [...run];
  return letters.slice(length - 1).map((_, at) => letters.slice(at, at + length).join(""));
}
