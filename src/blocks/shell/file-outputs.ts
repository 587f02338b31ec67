import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import type { Json, JsonObject } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import type { FileOutput } from "../../engine/plan.ts";
import { messageOf } from "../../support/errors.ts";
import { isInside } from "../../support/paths.ts";
import { convertOutput } from "../../template/convert.ts";
import type { BlockContext } from "../block.ts";
import { inspect, readBytes } from "../files/disk.ts";
import { withUnixEndings } from "../files/lines.ts";

/** The outputs that a command left in files, and what went wrong with the required ones. */
export async function readFileOutputs(
  cwd: string,
  context: BlockContext,
): Promise<{ values: JsonObject; problems: string[] }> {
  const values: [string, Json][] = [];
  const problems: string[] = [];
  for (const [name, output] of Object.entries(context.fileOutputs)) {
    try {
      values.push([name, await readOutput(output, cwd, context)]);
    } catch (error) {
      if (output.required) problems.push(`Output ${quote(name)}: ${messageOf(error)}`);
    }
  }
  return { values: Object.fromEntries(values), problems };
}

async function readOutput(output: FileOutput, cwd: string, context: BlockContext): Promise<Json> {
  const path = resolve(cwd, expandVariables(output.path, context.env));
  const file = await inspect(path);
  if (file.stats && !output.unsafe) {
    const real = await realpath(path);
    if (!isInside(await realpath(cwd), real) && !isInside(await realpath(context.tmp()), real)) {
      throw new Error(`${path} is outside the working directory and tmp. Set unsafe: true to read it.`);
    }
  }
  // Masked first, since a secret that has lost its final newline can no longer be recognised.
  const text = context.settings.secrets.maskText((await readBytes(file)).toString());
  const value = convertOutput(withUnixEndings(text), output.type);
  if (value === undefined) throw new Error(`${path} does not hold a ${output.type}.`);
  return value;
}

/** A variable that is not set stays as it was written. */
function expandVariables(path: string, env: NodeJS.ProcessEnv): string {
  return path.replace(/\$(?:(\w+)|\{(\w+)\})/g, (written, bare?: string, braced?: string) => {
    const value = env[bare ?? braced ?? ""];
    return typeof value === "string" ? value : written;
  });
}
