import { LRUCache } from "lru-cache";

const MIB = 1024 * 1024;

/** The runs that were used last. A huge one counts as 48 MiB, since the cache would otherwise refuse it. */
export function runCache<Entry extends { size: number }>(): LRUCache<string, Entry> {
  return new LRUCache({ max: 256, maxSize: 64 * MIB, sizeCalculation: ({ size }) => Math.min(size, 48 * MIB) });
}
