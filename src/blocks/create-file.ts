import { quote } from "../base/text.ts";
import { type BlockContext, type BlockType, type Finished, InvalidInputs } from "./block.ts";
import { absolutePath, inspect, writeBytes } from "./files/disk.ts";
import { encode } from "./files/encoding.ts";
import { inTurn } from "./files/io-queue.ts";
import {
  createdOutput,
  createParentsInput,
  pathInput,
  pathOutput,
  sizeOutput,
  writableEncodingInput,
} from "./files/schema.ts";

interface Inputs {
  path: string;
  content: string;
  encoding: string;
  mode?: string | number;
  overwrite: boolean;
  create_parents: boolean;
}

/** YAML reads 0644 as 420. These usual modes look like octal in that decimal form, and get no warning. */
const USUAL_MODES = [0o640, 0o644, 0o660, 0o664, 0o770, 0o777];

export const createFile: BlockType<Inputs> = {
  description: "Writes a text file in one atomic step.",
  inputs: {
    type: "object",
    required: ["path", "content"],
    additionalProperties: false,
    properties: {
      path: pathInput,
      content: { type: "string", description: "The text, written exactly as given." },
      encoding: writableEncodingInput,
      mode: {
        type: ["string", "integer"],
        minimum: 0,
        maximum: 0o7777,
        description:
          'Permissions: octal text such as `"644"`, or a number used as it is. A replaced file keeps its own.',
      },
      overwrite: { type: "boolean", default: true, description: "If false, an existing file crashes the block." },
      create_parents: createParentsInput,
    },
  },
  outputs: {
    path: pathOutput,
    size_bytes: sizeOutput,
    created: createdOutput,
    content: { description: "The text that was written.", empty: "" },
  },

  async run(inputs: Inputs, context: BlockContext): Promise<Finished> {
    const path = absolutePath(inputs.path, context);
    const mode = permissions(inputs.mode, context);
    const bytes = encode(inputs.content, inputs.encoding);
    return inTurn(path, context, async () => {
      const file = await inspect(path);
      if (file.stats && !inputs.overwrite) throw new Error(`${path} already exists, and overwrite is false.`);
      await writeBytes(file, bytes, { mode, createParents: inputs.create_parents });
      return { outputs: { path, size_bytes: bytes.length, created: !file.stats, content: inputs.content } };
    });
  },
};

function permissions(mode: Inputs["mode"], { log }: BlockContext): number | undefined {
  if (typeof mode === "string") {
    const digits = /^(?:0o?)?([0-7]{1,4})$/i.exec(mode.trim())?.[1];
    if (!digits) throw new InvalidInputs(`mode must be octal, such as "644", not ${quote(mode)}.`);
    return Number.parseInt(digits, 8);
  }
  if (mode !== undefined && /^[4-7][0-7]{2}$/.test(String(mode)) && !USUAL_MODES.includes(mode)) {
    log.warn(`CreateFile: the number ${mode} sets mode ${mode.toString(8)}. For mode ${mode}, write "${mode}".`);
  }
  return mode;
}
