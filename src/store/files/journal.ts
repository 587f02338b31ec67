import {
  closeSync,
  constants,
  fdatasync,
  fdatasyncSync,
  fstatSync,
  openSync,
  type Stats,
  writeFileSync,
  writeSync,
} from "node:fs";
import type { Run } from "../../engine/run.ts";
import { type HistoryRecord, newRecordId, PAGE_BYTES, replay } from "../history.ts";
import { StorageError } from "../storage-error.ts";
import { PRIVATE_FILE, readBytes, withFile } from "./folder.ts";

const decoder = new TextDecoder();
const NEWLINE = 0x0a;
const CHUNK_BYTES = 4 * 1024 * 1024;
const ID_WITHIN_BYTES = 128;

interface Line extends HistoryRecord {
  id: string;
  /** The id of the record before it. */
  follows?: string;
}

/**
 * One run's `.jsonl` file, and the run that it folds into.
 *
 * Writers take no lock. Each appends a whole line that names the record it follows, and the first line to follow the
 * head becomes the head. A writer that finds another line ahead of its own has lost, and readers pass over its line.
 */
export class Journal {
  run: Run | undefined;
  /** The file's length when it was last read, with any unfinished last line. */
  size = 0;
  readonly #path: string;
  /** The winning record of each revision. */
  readonly #winners: { id: string; start: number; end: number }[] = [];
  #consumed = 0;
  #modifiedMs = 0;
  #flushFailure: Error | null = null;

  constructor(path: string) {
    this.#path = path;
  }

  /** False if the file has been cut short or replaced, so that what was read no longer holds. */
  continues({ size, mtimeMs }: Stats): boolean {
    if (size === this.size && mtimeMs === this.#modifiedMs) return true;
    const head = this.#winners.at(-1);
    if (!head || size < this.size) return false;
    // The inode would not tell: a file that is deleted and made again often gets the same one.
    return withFile(this.#path, "r", (fd) => readBytes(fd, head.start, ID_WITHIN_BYTES).includes(head.id));
  }

  catchUp({ size, mtimeMs }: Stats): Run {
    this.#modifiedMs = mtimeMs;
    if (size > this.size) withFile(this.#path, "r", (fd) => this.#readOn(fd, size));
    if (!this.run) throw new StorageError("its history holds no record");
    return this.run;
  }

  /** Makes the file, which must not exist, and returns once it is on disk. `run` is what the records lead to. */
  create(records: HistoryRecord[], run: Run): void {
    const fd = openSync(this.#path, "wx", PRIVATE_FILE);
    try {
      for (const record of records) {
        const { id, bytes } = this.#encode(record);
        writeFileSync(fd, bytes);
        this.#accept(id, bytes.length);
      }
      fdatasyncSync(fd);
      this.run = run;
    } finally {
      closeSync(fd);
    }
  }

  /** Says whether the record won its revision. `next` is the run that it leads to. */
  append(record: HistoryRecord, next: Run, flushLater: boolean): boolean {
    if (this.#flushFailure) throw this.#flushFailure;
    const { revision } = record;
    const { id, bytes } = this.#encode(record);
    // It never creates the file, so that no append brings a deleted run back.
    const fd = openSync(this.#path, constants.O_RDWR | constants.O_APPEND);
    try {
      // One write, never continued: a second could land after another writer's line.
      if (writeSync(fd, bytes) < bytes.length)
        throw new StorageError("the disk took only part of a record, so it is probably full");
      // Flush before replying: an agent never repeats a step that we acknowledged. It is done on this thread, because
      // the way to the thread pool and back costs as much as the flush.
      if (!flushLater) fdatasyncSync(fd);
      const { size, mtimeMs } = fstatSync(fd);
      this.#modifiedMs = mtimeMs;
      const alone = size === this.#consumed + bytes.length && this.#winners.length === revision - 1;
      if (alone) {
        this.#accept(id, bytes.length);
        this.run = next;
      } else this.#readOn(fd, size);
    } finally {
      if (flushLater) this.#flushAndClose(fd);
      else closeSync(fd);
    }
    return this.#winners[revision - 1]?.id === id;
  }

  records(after: number, limit: number): HistoryRecord[] {
    const wanted = this.#winners.slice(after, after + limit);
    const lastStart = (wanted[0]?.start ?? 0) + PAGE_BYTES;
    return withFile(this.#path, "r", (fd) =>
      wanted
        .filter(({ start }) => start <= lastStart)
        .map(({ start, end }) => {
          const { format, revision, events }: Line = JSON.parse(decoder.decode(readBytes(fd, start, end - start)));
          return { format, revision, events };
        }),
    );
  }

  /** The system reports a failed flush only once, so it is kept for the next append. */
  #flushAndClose(fd: number): void {
    fdatasync(fd, (error) => {
      this.#flushFailure ??= error;
      closeSync(fd);
    });
  }

  #encode({ format, revision, events }: HistoryRecord): { id: string; bytes: Buffer } {
    const line: Line = { format, revision, id: newRecordId(), follows: this.#winners[revision - 2]?.id, events };
    // The leading newline ends whatever a killed writer left half written.
    return { id: line.id, bytes: Buffer.from(`\n${JSON.stringify(line)}\n`) };
  }

  /** Notes our own record without reading it back. It must lie straight after what has been read. */
  #accept(id: string, length: number): void {
    this.#winners.push({ id, start: this.#consumed + 1, end: this.#consumed + length - 1 });
    this.size = this.#consumed += length;
  }

  #readOn(fd: number, size: number): void {
    let length = CHUNK_BYTES;
    for (;;) {
      const chunk = readBytes(fd, this.#consumed, Math.min(length, size - this.#consumed));
      const whole = chunk.lastIndexOf(NEWLINE) + 1;
      this.#consume(chunk.subarray(0, whole));
      if (chunk.length < length) break;
      if (whole === 0) length *= 2;
    }
    this.size = size;
  }

  #consume(lines: Buffer): void {
    const records: Line[] = [];
    for (let start = 0, end = 0; start < lines.length; start = end + 1) {
      end = lines.indexOf(NEWLINE, start);
      const line = end > start ? parseLine(decoder.decode(lines.subarray(start, end))) : undefined;
      if (!line) continue;
      if (line.follows !== this.#winners[line.revision - 2]?.id || (line.revision > 1 && !line.follows)) {
        throw new StorageError(`its history is damaged: the record before revision ${line.revision} is missing`);
      }
      if (line.revision <= this.#winners.length) continue;
      this.#winners.push({ id: line.id, start: this.#consumed + start, end: this.#consumed + end });
      records.push(line);
    }
    this.#consumed += lines.length;
    if (records.length > 0) this.run = replay(this.run, records);
  }
}

/** A torn line does not parse. */
function parseLine(text: string): Line | undefined {
  try {
    const line = JSON.parse(text);
    return typeof line?.id === "string" && Number.isInteger(line.revision) ? line : undefined;
  } catch {
    return undefined;
  }
}
