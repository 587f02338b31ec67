// What a server and its command helper say to each other, one line of JSON at a time.
import type { CommandLine, CommandOptions, CommandResult, Stream } from "./command.ts";

export type Order =
  | ({ id: number; command: CommandLine; capture: boolean; hasInput: boolean } & Pick<
      CommandOptions,
      "cwd" | "env" | "timeoutMs" | "endChildren" | "leavesNothing" | "realPipes"
    >)
  /** The next piece of its standard input, or null at the end. */
  | { id: number; input: string | null }
  | { id: number; abort: true };

export type News =
  | { id: number; chunk: string; stream: Stream }
  | { id: number; result: CommandResult }
  | { id: number; error: { message: string; code?: string } };

/** Calls back with each whole line. Unlike readline, it does not take U+2028 in a string for the end of one. */
export function lineReader<Message>(onMessage: (message: Message) => void): (chunk: string) => void {
  let rest = "";
  return (chunk) => {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) onMessage(JSON.parse(line));
  };
}
