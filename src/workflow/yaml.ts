import {
  constructFromEvents,
  type Schema as Dialect,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  mergeTag,
  nullCoreTag,
  parseEvents,
  YAMLException,
} from "js-yaml";
import type { Json } from "../base/json.ts";
import { quote } from "../base/text.ts";
import type { Path, Problem } from "../support/schema.ts";
import { LIMITS, LimitExceeded } from "./limits.ts";
import { InvalidDocument, type Located } from "./problems.ts";
import { explainSyntax, needsQuotes } from "./yaml-errors.ts";

/** Every scalar stays as typed, so `args: 1.10` is not 1.1. A schema then says which ones are numbers. */
export const AS_TYPED = FAILSAFE_SCHEMA.withTags(nullCoreTag, mergeTag);

const DEEPEST = 100;
/** In a line's indentation, or just after its key. */
const NO_BREAK_SPACE = /^[ -]*(?:\w+:)?\u00a0/m;

interface Place {
  offset: number;
  children: Map<string, Place>;
}

/** A parsed YAML text, which can be read in more than one dialect and can say where each of its values stands. */
export class YamlDocument {
  readonly #text: string;
  readonly #events: Event[];
  #places: { root: Place; repeatedKeys: Located[] } | undefined;
  #lineStarts: number[] | undefined;

  constructor(text: string) {
    if (Buffer.byteLength(text) > LIMITS.documentBytes) throw new LimitExceeded("documentBytes");
    this.#text = text.replace(/^\uFEFF/, "");
    this.#events = this.#located(() => parseEvents(this.#text, { maxDepth: DEEPEST }));
  }

  /** With `lastKeyWins`, a repeated key is not an error. */
  read(dialect: Dialect, lastKeyWins = false): Json {
    const options = { source: this.#text, schema: dialect, json: lastKeyWins, maxTotalMergeKeys: LIMITS.nodes };
    const documents = this.#located(() => constructFromEvents(this.#events, options)).filter((value) => value !== null);
    if (documents.length !== 1) {
      const message =
        documents.length === 0
          ? "The document is empty."
          : "A file holds one workflow, but this has several separated by ---.";
      throw new InvalidDocument([{ line: 1, column: 1, message }]);
    }
    checkExpansion(documents[0]);
    return documents[0] as Json;
  }

  locate({ path, message }: Problem): Located {
    return { ...this.#position(this.#offsetOf(path)), message };
  }

  /** It has nothing but comments and markers. */
  get isEmpty(): boolean {
    return this.#text.replace(/#.*|^---/gm, "").trim() === "";
  }

  hasTopKey(key: string): boolean {
    return this.#text.includes(key) && this.#map().root.children.has(key);
  }

  /** The error for these problems. It also names a cause that nobody could see in their editor. */
  invalid(problems: Located[]): InvalidDocument {
    const found = NO_BREAK_SPACE.exec(this.#text);
    if (!found) return new InvalidDocument(problems);
    const message = "This is a no-break space, as in text copied from a web page. Use an ordinary space.";
    return new InvalidDocument([...problems, { ...this.#position(found.index + found[0].length - 1), message }]);
  }

  /** YAML takes the `!` of `! npm test` for a tag and drops it, which would turn a check into its opposite. */
  get droppedNegations(): Located[] {
    return this.#events.flatMap((event) =>
      event.type === EVENT_ID.SCALAR && this.#text.slice(event.tagStart, event.tagEnd) === "!"
        ? { ...this.#position(event.tagStart), message: needsQuotes("!") }
        : [],
    );
  }

  get repeatedKeys(): Located[] {
    return this.#map().repeatedKeys;
  }

  /** What came from an alias or a merge is placed at the nearest value that is written out. */
  #offsetOf(path: Path): number {
    let place = this.#map().root;
    for (const key of path) {
      const child = place.children.get(String(key));
      if (!child) break;
      place = child;
    }
    return place.offset;
  }

  #map(): { root: Place; repeatedKeys: Located[] } {
    if (this.#places) return this.#places;
    const repeatedKeys: Located[] = [];
    let next = this.#events.findIndex(({ type }) => type === EVENT_ID.MAPPING || type === EVENT_ID.SEQUENCE);
    const walk = (): Place => {
      const event = this.#events[next++];
      const place: Place = { offset: startOf(event), children: new Map() };
      if (event?.type !== EVENT_ID.MAPPING && event?.type !== EVENT_ID.SEQUENCE) return place;
      for (let child = this.#events[next]; child && child.type !== EVENT_ID.POP; child = this.#events[next]) {
        const first = walk();
        if (event.type === EVENT_ID.SEQUENCE) {
          place.children.set(
            String(place.children.size),
            first.offset < 0 ? { ...first, offset: place.offset } : first,
          );
          continue;
        }
        const key = child.type === EVENT_ID.SCALAR ? getScalarValue(this.#text, child) : "";
        if (place.children.has(key) && key !== "<<") {
          repeatedKeys.push({
            ...this.#position(first.offset),
            message: `The key ${quote(key)} is repeated, and only the last counts.`,
          });
        }
        place.children.set(key, { offset: first.offset, children: walk().children });
      }
      next += 1;
      return place;
    };
    this.#places = { root: walk(), repeatedKeys };
    return this.#places;
  }

  #position(offset: number): { line: number; column: number } {
    this.#lineStarts ??= [
      0,
      ...Array.from(this.#text.matchAll(/\r\n?|\n/g), ({ index, 0: end }) => index + end.length),
    ];
    const starts = this.#lineStarts;
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: Math.max(0, offset - (starts[low] ?? 0)) + 1 };
  }

  #located<Value>(parse: () => Value): Value {
    try {
      return parse();
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      if (error.reason.includes("maxTotalMergeKeys")) throw new LimitExceeded("nodes");
      const { offset, message } = explainSyntax(error, this.#text);
      throw this.invalid([{ ...this.#position(offset), message }]);
    }
  }
}

function startOf(event: Event | undefined): number {
  if (event?.type === EVENT_ID.SCALAR) return event.valueStart;
  if (event?.type === EVENT_ID.ALIAS) return event.anchorStart;
  return event && "start" in event ? event.start : 0;
}

/** Aliases let a few hundred bytes stand for billions of values, or for a value that contains itself. */
function checkExpansion(root: unknown): void {
  let nodes = 0;
  let characters = 0;
  const visit = (value: unknown, depth: number): void => {
    if (++nodes > LIMITS.nodes || depth > 2 * DEEPEST) throw new LimitExceeded("nodes");
    if (typeof value === "string") characters += value.length;
    if (characters > LIMITS.expandedCharacters) throw new LimitExceeded("expandedCharacters");
    if (typeof value !== "object" || value === null) return;
    for (const [key, item] of Object.entries(value)) {
      characters += key.length;
      visit(item, depth + 1);
    }
  };
  visit(root, 0);
}
