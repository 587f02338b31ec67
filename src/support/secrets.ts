import { type Json, mapStrings } from "../engine/json.ts";

export const SECRET_PREFIX = "WORKFLOW_SECRET_";
const REDACTED = "***REDACTED***";
const REFERENCE = /\*\*\*SECRET:(\w+)\*\*\*/g;
/** Masking anything shorter would blot out ordinary words and numbers. */
const SHORTEST_MASKED = 8;

/** The values of the `WORKFLOW_SECRET_*` variables, and the means to keep them out of what is stored or shown. */
export class Secrets {
  readonly #values = new Map<string, string>();
  /** Every spelling to hide, longest first, so that a secret that contains another goes whole. */
  readonly #spellings: string[];
  readonly #pattern: RegExp | undefined;

  constructor(env: NodeJS.ProcessEnv) {
    for (const [variable, value] of Object.entries(env)) {
      if (variable.startsWith(SECRET_PREFIX) && value) this.#values.set(variable.slice(SECRET_PREFIX.length), value);
    }
    const masked = [...this.#values.values()].filter((value) => value.length >= SHORTEST_MASKED);
    this.#spellings = [...new Set(masked.flatMap(spellingsOf))].sort((a, b) => b.length - a.length);
    const alternatives = this.#spellings.map((spelling) => spelling.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.#pattern = alternatives.length > 0 ? new RegExp(alternatives.join("|"), "g") : undefined;
  }

  /** A missing secret is the empty string. */
  get(name: string): string {
    return this.#values.get(name.toUpperCase()) ?? "";
  }

  maskText(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, REDACTED) : text;
  }

  mask<Value extends Json>(value: Value): Value {
    const maskText = (text: string): string => this.maskText(text);
    return this.#pattern ? (mapStrings(value, maskText, maskText) as Value) : value;
  }

  /** Masks output as it arrives. An ending that may be the start of a secret is held until the next chunk, or `last`. */
  maskChunks(): (chunk: string, last?: boolean) => string {
    const pattern = this.#pattern;
    let held = "";
    return (chunk, last = false) => {
      if (!pattern) return chunk;
      const text = held + chunk;
      let safe = last ? text.length : this.#startOfPartial(text);
      for (const { index, 0: found } of text.matchAll(pattern)) {
        if (index < safe) safe = Math.max(safe, index + found.length);
      }
      held = text.slice(safe);
      return this.maskText(text.slice(0, safe));
    };
  }

  /** Like `mask`, for a value that must work again after a restart: `restore` puts the secrets back. */
  toReferences<Value extends Json>(value: Value): Value {
    const pattern = this.#pattern;
    if (!pattern) return value;
    const names = new Map([...this.#values].map(([name, secret]) => [secret, name]));
    const refer = (text: string): string =>
      text.replace(pattern, (found) => (names.has(found) ? `***SECRET:${names.get(found)}***` : REDACTED));
    return mapStrings(value, refer, refer) as Value;
  }

  restore<Value extends Json>(value: Value): Value {
    const restore = (text: string): string => text.replace(REFERENCE, (_, name: string) => this.get(name));
    return mapStrings(value, restore, restore) as Value;
  }

  #startOfPartial(text: string): number {
    const longest = this.#spellings[0]?.length ?? 0;
    for (let start = Math.max(0, text.length - longest + 1); start < text.length; start++) {
      const ending = text.slice(start);
      if (this.#spellings.some((spelling) => spelling.length > ending.length && spelling.startsWith(ending))) {
        return start;
      }
    }
    return text.length;
  }
}

/** A secret as typed, and as JSON writers (once or twice over), URLs and shell quoting spell it. */
function spellingsOf(secret: string): string[] {
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  const asciiOnly = (text: string): string =>
    text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const once = [inJson(secret), asciiOnly(inJson(secret)), inJson(secret).replaceAll("/", "\\/")];
  return [secret, ...once, ...once.map(inJson), encodeURIComponent(secret), secret.replaceAll("'", `'"'"'`)];
}
