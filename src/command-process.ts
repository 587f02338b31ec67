// The small process that spawns a server's commands while several run at once. See process/spawner.ts.
import { writeFileSync } from "node:fs";
import { Readable } from "node:stream";
import { keepHeapSmall } from "./cli/small-heap.ts";
import { type CommandOptions, runCommand } from "./process/command.ts";
import { GroupNotes } from "./process/group-notes.ts";
import { lineReader, type News, type Order } from "./process/helper-protocol.ts";

keepHeapSmall();

const [folder = "", owner = "{}"] = process.argv.slice(2);
const groups = new GroupNotes(folder, JSON.parse(owner));
const running = new Map<number, { controller: AbortController; input?: Readable }>();

/** The write blocks while the server is behind, which in turn holds up a command that floods its output. */
function tell(news: News): void {
  try {
    writeFileSync(1, `${JSON.stringify(news)}\n`);
  } catch {
    process.exit();
  }
}

function obey(order: Order): void {
  // A killed server's orders stay in the pipe, and another server may have carried them out by now.
  if (process.ppid !== groups.ownerPid) process.exit();
  const { id } = order;
  if ("abort" in order) {
    running.get(id)?.controller.abort();
    return;
  }
  if ("input" in order) {
    running.get(id)?.input?.push(order.input);
    return;
  }
  const input = order.hasInput ? new Readable({ read() {} }) : undefined;
  const controller = new AbortController();
  const onOutput: CommandOptions["onOutput"] = (chunk, stream) => tell({ id, chunk, stream });
  running.set(id, { controller, input });
  runCommand(
    order.command,
    { ...order, input, signal: controller.signal, onOutput: order.capture ? onOutput : undefined },
    groups,
  )
    .then(
      (result) => tell({ id, result }),
      ({ message, code }) => tell({ id, error: { message, code } }),
    )
    .finally(() => running.delete(id));
}

// However the server goes, its end of the pipe closes, and its commands go with it.
process.on("exit", () => groups.close());
process.stdin
  .setEncoding("utf8")
  .on("data", lineReader(obey))
  .on("close", () => process.exit());
