import { type Json, mapStrings } from "../base/json.ts";
import { codesIn, hasColours, uncoloured } from "./colours.ts";

export const SECRET_PREFIX = "WORKFLOW_SECRET_";
const REDACTED = "***REDACTED***";
const MARKER = "***SECRET:";
/** A secret's name and which of its spellings is meant, or with no name the marker itself, as ordinary text. */
const REFERENCE = /\*\*\*SECRET:(\w*)(?::(\d+))?\*\*\*/g;
/** Masking anything shorter would blot out ordinary words and numbers. */
const SHORTEST_MASKED = 8;
const CREDENTIAL = /_TOKEN$|_SECRET|_KEY$|PASSWORD/i;
const URL_PASSWORD = /:\/\/[^/:@\s]*:([^/@\s]+)@/;
/** A word such as `postgres` or `development`, which masking would blot out of every sentence. */
const ORDINARY = /^[a-z]{0,11}$/;

/** The values of the `WORKFLOW_SECRET_*` variables, and the means to keep them out of what is stored or shown. */
export class Secrets {
  readonly #values = new Map<string, string>();
  /** Every spelling to hide, longest first, so that a secret that contains another goes whole. */
  readonly #spellings: string[];
  readonly #pattern: RegExp | undefined;

  readonly #env: NodeJS.ProcessEnv;
  #withCredentials: Secrets | undefined;

  /** `others` are only masked, and have no name to be referred to by. */
  constructor(env: NodeJS.ProcessEnv, others: string[] = []) {
    this.#env = env;
    for (const [variable, value] of Object.entries(env)) {
      if (variable.startsWith(SECRET_PREFIX) && value) this.#values.set(variable.slice(SECRET_PREFIX.length), value);
    }
    const masked = [...this.#values.values(), ...others].filter((value) => value.length >= SHORTEST_MASKED);
    this.#spellings = [...new Set(masked.flatMap(spellingsOf))].sort((a, b) => b.length - a.length);
    this.#pattern = this.#spellings.length > 0 ? anyOf(this.#spellings) : undefined;
  }

  /** For what checks and agents print: also masks these values, and those of variables that are named like credentials. */
  withCredentials(values: string[] = []): Secrets {
    if (values.length === 0 && this.#withCredentials) return this.#withCredentials;
    const named = Object.entries(this.#env).flatMap(([name, value]) => (CREDENTIAL.test(name) && value) || []);
    const inUrls = [...Object.values(this.#env), ...values].flatMap(
      (value) => URL_PASSWORD.exec(value ?? "")?.[1] ?? [],
    );
    const secrets = new Secrets(
      this.#env,
      [...named, ...values, ...inUrls].filter((value) => !ORDINARY.test(value)),
    );
    if (values.length === 0) this.#withCredentials = secrets;
    return secrets;
  }

  /** A missing secret is the empty string. */
  get(name: string): string {
    return this.#values.get(name.toUpperCase()) ?? "";
  }

  maskText(text: string): string {
    if (!this.#pattern) return text;
    return (hasColours(text) ? maskColoured(text, this.#pattern) : text).replace(this.#pattern, REDACTED);
  }

  mask<Value extends Json>(value: Value): Value {
    const maskText = (text: string): string => this.maskText(text);
    return this.#pattern ? (mapStrings(value, maskText, maskText) as Value) : value;
  }

  /** A patch puts a sign before each line, so a secret of several lines is looked for line by line. */
  maskPatch(patch: string): string {
    const lines = [...this.#values.values()].flatMap((value) => (value.includes("\n") ? value.split(/\r?\n/) : []));
    const long = lines.filter((line) => line.trim().length >= SHORTEST_MASKED);
    return this.maskText(long.length > 0 ? patch.replace(anyOf(long), REDACTED) : patch);
  }

  /** Masks output as it arrives. An ending that may be the start of a secret is held until the next chunk, or `last`. */
  maskChunks(): (chunk: string, last?: boolean) => string {
    const pattern = this.#pattern;
    let held = "";
    return (chunk, last = false) => {
      if (!pattern) return chunk;
      const text = held + chunk;
      const { shown, positionOf } = uncoloured(text);
      let safe = this.#startOfPartial(shown);
      for (const { index, 0: found } of shown.matchAll(pattern)) {
        if (index < safe) safe = Math.max(safe, index + found.length);
      }
      const cut = last ? text.length : positionOf(safe);
      held = text.slice(cut);
      return this.maskText(text.slice(0, cut));
    };
  }

  /** Like `mask`, for a value that must work again after a restart: `restore` puts the secrets back. */
  toReferences<Value extends Json>(value: Value): Value {
    const references = new Map([[MARKER, ""]]);
    for (const [name, secret] of this.#values) {
      for (const [at, spelling] of spellingsOf(secret).entries()) {
        if (!references.has(spelling)) references.set(spelling, at === 0 ? name : `${name}:${at}`);
      }
    }
    // Text that only looks like a reference is escaped, or whoever supplies an input could name any secret.
    const pattern = anyOf([...this.#spellings, MARKER]);
    const refer = (text: string): string => text.replace(pattern, (found) => `${MARKER}${references.get(found)}***`);
    return mapStrings(value, refer, refer) as Value;
  }

  restore<Value extends Json>(value: Value): Value {
    const restore = (text: string): string =>
      text.replace(REFERENCE, (_, name: string, spelling = 0) =>
        name ? (spellingsOf(this.get(name))[Number(spelling)] ?? "") : MARKER,
      );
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

/** A program that highlights part of a secret, as grep does, puts codes into it that no reader sees. They are kept. */
function maskColoured(text: string, pattern: RegExp): string {
  const { shown, positionOf } = uncoloured(text);
  let [masked, done] = ["", 0];
  for (const { index, 0: found } of shown.matchAll(pattern)) {
    const [start, end] = [positionOf(index), positionOf(index + found.length - 1) + 1];
    masked += text.slice(done, start) + REDACTED + codesIn(text.slice(start, end));
    done = end;
  }
  return masked + text.slice(done);
}

function anyOf(texts: string[]): RegExp {
  return new RegExp(texts.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "g");
}

/**
 * A secret as typed, and as JSON writers (once or twice over), URLs and shell quoting spell it, trimmed, in SQL and in base64.
 * Stored references hold a position in this list, so it may only grow at its end.
 */
function spellingsOf(secret: string): string[] {
  const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
  const asciiOnly = (text: string): string =>
    text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const once = [inJson(secret), asciiOnly(inJson(secret)), inJson(secret).replaceAll("/", "\\/")];
  const quoted = [encodeURIComponent(secret), secret.replaceAll("'", `'"'"'`)];
  const trimmed = secret.trim().length >= SHORTEST_MASKED ? secret.trim() : secret;
  const inSql = [secret, secret.replaceAll("\\", "\\\\")].map((text) => text.replaceAll("'", "''"));
  return [secret, ...once, ...once.map(inJson), ...quoted, trimmed, ...inSql, ...inBase64(secret)];
}

/**
 * Base64 spells a secret in three ways, by how many bytes come before it. The characters at each end also depend on its
 * neighbours, and are left out. Each way may be in the alphabet for URLs, and the `base64` command breaks its lines.
 */
function inBase64(secret: string): string[] {
  const [first = "", ...shifted] = [0, 1, 2].map((before) => {
    const bytes = Buffer.from(" ".repeat(before) + secret);
    return bytes.toString("base64").slice(Math.ceil((before * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  const forUrls = [first, ...shifted].map((text) => text.replaceAll("+", "-").replaceAll("/", "_"));
  return [first, ...shifted, ...forUrls, first.replace(/.{76}(?=.)/g, "$&\n")];
}
