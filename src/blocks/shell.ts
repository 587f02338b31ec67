import { mkdir } from "node:fs/promises";
import type { JsonObject } from "../base/json.ts";
import { quote, tail } from "../base/text.ts";
import type { CommandLine, CommandOptions } from "../process/command.ts";
import { namesItsStreams } from "../process/real-pipes.ts";
import { hasCode, messageOf } from "../support/errors.ts";
import { printValue, spacedJson } from "../template/print.ts";
import type { BlockContext, BlockType, Finished } from "./block.ts";
import { absolutePath, MAX_BYTES, MAX_SIZE } from "./files/disk.ts";
import { readFileOutputs } from "./shell/file-outputs.ts";
import { invocationOf, withFiles } from "./shell/invocation.ts";
import { Marked } from "./values.ts";

interface Inputs {
  command: string;
  working_dir?: string;
  timeout: number;
  env: JsonObject;
  capture_output: boolean;
  shell: boolean;
}

type Captured = Record<"stdout" | "stderr", string>;

class TooMuchOutput extends Error {}

/** Other blocks read empty text as false. Here it is refused, since false changes how the command runs. */
const SWITCH = { type: "boolean", minLength: 1 };

export const shell: BlockType<Inputs> = {
  description: "Runs a command with no standard input, and fails if its exit code is not 0.",
  inputs: {
    type: "object",
    required: ["command"],
    additionalProperties: false,
    properties: {
      command: { type: "string", description: "The command. A template's value in it stays text." },
      working_dir: {
        type: "string",
        description: "Where it runs, created if missing. By default the server's folder.",
      },
      timeout: {
        type: "number",
        minimum: 1,
        maximum: 3600,
        default: 120,
        description: "Seconds until the command and its children are ended, which crashes the block.",
      },
      env: {
        type: "object",
        default: {},
        description: "Added to the server's environment. Lists and maps become JSON; the rest print as in templates.",
      },
      capture_output: { ...SWITCH, default: true, description: "If false, the output is discarded." },
      shell: {
        ...SWITCH,
        default: true,
        description: "Run in `/bin/sh` (`cmd.exe` on Windows). If false, split by POSIX quoting and run directly.",
      },
    },
  },
  code: /^command$/,
  outputs: {
    exit_code: {
      description: "The exit code, or minus the number of the signal that ended it. Null if the server had to stop it.",
      empty: 0,
    },
    stdout: { description: `Standard output, untrimmed. More than ${MAX_SIZE} crashes the block.`, empty: "" },
    stderr: { description: `Standard error, untrimmed. More than ${MAX_SIZE} crashes the block.`, empty: "" },
  },

  async run(inputs: Inputs, context: BlockContext): Promise<Finished> {
    const marked = new Marked(context.parts?.command ?? [{ kind: "code", text: inputs.command }]);
    const { command, variables, files } = invocationOf(marked, inputs.shell, context.tmp);
    const cwd = await enter(inputs.working_dir, context);
    const captured: Captured = { stdout: "", stderr: "" };
    const stopped = (failure: string): Finished => ({
      outputs: { exit_code: null, ...captured },
      failure,
      crashed: true,
    });
    const ending = await withFiles(files, () =>
      context.runCommand(command, {
        cwd,
        env: extend(context.env, { ...inputs.env, ...variables }),
        timeoutMs: inputs.timeout * 1000,
        signal: context.signal,
        // Pipes for every block would nearly double the cost of a short one.
        realPipes: namesItsStreams(marked.shown),
        onOutput: inputs.capture_output ? captureInto(captured, context) : undefined,
      }),
    ).catch((error: unknown) => {
      if (context.signal.aborted || error instanceof TooMuchOutput) return messageOf(error);
      throw explain(error, command);
    });
    if (typeof ending === "string") return stopped(ending);
    const { exitCode, timedOut } = ending;
    if (timedOut) return stopped(`The command timed out after ${inputs.timeout} s.`);

    const { values, problems } = await readFileOutputs(cwd, context);
    const outputs = { exit_code: exitCode, ...captured, ...values };
    const failures = exitCode === 0 ? problems : [describeExit(exitCode, captured, context), ...problems];
    if (problems.length > 0) return { outputs, failure: failures.join(" "), crashed: true };
    return exitCode === 0 ? { outputs } : { outputs, failure: failures[0] };
  },
};

/** The last words of a command usually say why it failed. They are masked before they are cut. */
function describeExit(exitCode: number, { stdout, stderr }: Captured, { settings }: BlockContext): string {
  const lastWords = tail(settings.secrets.maskText(stderr.trim() || stdout.trim()), 400);
  return `The command exited with code ${exitCode}.${lastWords && `\n${lastWords}`}`;
}

async function enter(folder: string | undefined, context: BlockContext): Promise<string> {
  if (!folder) return context.cwd;
  const path = absolutePath(folder, context);
  await mkdir(path, { recursive: true });
  return path;
}

function extend(inherited: NodeJS.ProcessEnv, added: JsonObject): NodeJS.ProcessEnv {
  const variables = Object.entries(added).map(([name, value]) => [
    name,
    typeof value === "object" && value !== null ? spacedJson(value) : printValue(value),
  ]);
  return variables.length === 0 ? inherited : { ...inherited, ...Object.fromEntries(variables) };
}

function captureInto(captured: Captured, context: BlockContext): CommandOptions["onOutput"] {
  const bytes = { stdout: 0, stderr: 0 };
  return (chunk, stream) => {
    bytes[stream] += Buffer.byteLength(chunk);
    if (bytes[stream] > MAX_BYTES) {
      throw new TooMuchOutput(`The command wrote more than ${MAX_SIZE} to ${stream}. Redirect it to a file.`);
    }
    captured[stream] += chunk;
    context.showOutput(chunk, stream);
  };
}

function explain(error: unknown, command: CommandLine): unknown {
  if (hasCode(error, "E2BIG")) {
    return new Error("The command or its environment is too long for the system. Pass large values in a file.");
  }
  if (typeof command === "string" || !hasCode(error, "ENOENT")) return error;
  return new Error(`The program ${quote(command[0])} was not found.`);
}
