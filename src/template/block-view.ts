import { asDict } from "./coerce.ts";
import { fromJson } from "./data.ts";
import type { BlockRecord, BlockTable } from "./scope.ts";
import { Dict, type Entry, type Value } from "./values.ts";

const PARTS = ["inputs", "outputs", "metadata", "blocks"] as const;
const FROM_METADATA = new Set(["succeeded", "failed", "skipped", "status", "outcome", "depth"]);

export function viewBlocks(table: BlockTable): Dict {
  return new Dict({
    keys: () => table.ids(),
    get: (id) => {
      const record = table.get(id);
      return record && new BlockView(record);
    },
  });
}

/** One block. `length` and `for` see its loop items or child blocks, but printing it shows its whole record. */
class BlockView extends Dict {
  readonly #parts: Dict;

  constructor(record: BlockRecord) {
    const parts = new Dict({
      keys: () => [...PARTS],
      get: (name) => {
        const part = PARTS.find((known) => known === name);
        return part && (part === "blocks" ? viewBlocks(record.blocks) : fromJson(record[part]));
      },
    });
    super({ keys: () => record.blocks.ids(), get: (id) => asDict(parts.get("blocks") ?? null).get(id) });
    this.#parts = parts;
  }

  override get isEmpty(): boolean {
    return false;
  }

  override data(): Entry[] {
    return this.#parts.entries();
  }

  /** `block.name` looks at the block's own fields first, then at its items. An unknown name is null. */
  override attribute(name: string): Value {
    const own = this.#own(name);
    return own === undefined ? (super.get(name) ?? null) : own;
  }

  /** `block[name]` looks at the items first. */
  override get(key: Value): Value | undefined {
    return super.get(key) ?? (typeof key === "string" ? this.#own(key) : undefined);
  }

  #own(name: string): Value | undefined {
    const from = (part: string): Value | undefined => asDict(this.#parts.get(part) ?? null).get(name);
    return FROM_METADATA.has(name) ? from("metadata") : (this.#parts.get(name) ?? from("outputs"));
  }
}
