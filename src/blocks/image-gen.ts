import { mkdir, writeFile } from "node:fs/promises";
import { join, parse } from "node:path";
import { listNames, quote } from "../base/text.ts";
import type { Connection } from "../models/api.ts";
import { findProfile, layerOptions, type ModelOptions, requireProfile } from "../models/config.ts";
import {
  bytesOf,
  createImages,
  IMAGE_LIMIT_MIB,
  type Image,
  type ImageRequest,
  operationsOf,
} from "../models/images.ts";
import type { Settings } from "../support/settings.ts";
import { type BlockType, InvalidInputs } from "./block.ts";
import { absolutePath } from "./files/disk.ts";

interface Inputs extends ImageRequest, Pick<ModelOptions, "provider" | "model" | "api_key" | "api_url"> {
  profile?: string;
  output_file?: string;
}

const DEFAULTS = { provider: "openai", model: "", timeout: 300, max_retries: 3, retry_delay: 2 } as const;

export const imageGen: BlockType<Inputs> = {
  description: "Generates, edits or varies images through OpenAI's images API, on any host that serves it.",
  inputs: {
    type: "object",
    additionalProperties: false,
    properties: {
      operation: {
        enum: ["generate", "edit", "variation"],
        default: "generate",
        description: "dall-e-2 does all three, gpt-image models generate and edit, and the rest only generate.",
      },
      prompt: { type: "string", description: "What to draw. Required, except for a variation." },
      profile: {
        type: "string",
        description: "A profile of llm-config.yml. With no `provider` either, the default profile, or else OpenAI.",
      },
      provider: { enum: ["openai", "openai_compatible"], description: "`openai_compatible` needs `api_url`." },
      model: {
        type: "string",
        description: "Otherwise the profile's, or gpt-image-2 (dall-e-3 for `openai_compatible`).",
      },
      api_key: { type: "string", description: "Overrides the profile's key." },
      api_url: { type: "string", description: "Overrides the profile's base URL." },
      size: { type: "string", default: "1024x1024", description: "Width and height in pixels." },
      quality: {
        enum: ["standard", "hd", "low", "medium", "high", "auto"],
        default: "standard",
        description: "`standard` leaves it to a gpt-image model, and `hd` is its `high`. Not sent to dall-e-2.",
      },
      style: { enum: ["vivid", "natural"], default: "vivid", description: "Not sent to dall-e-2 or gpt-image." },
      response_format: {
        enum: ["url", "b64_json"],
        default: "url",
        description: "How images come back. gpt-image models always send `b64_json`.",
      },
      n: { type: "integer", minimum: 1, maximum: 10, default: 1, description: "How many images." },
      image: { type: "string", description: `The file to edit or vary, of at most ${IMAGE_LIMIT_MIB} MiB.` },
      mask: { type: "string", description: "A file whose transparent part marks where to edit." },
      output_file: {
        type: "string",
        description: "Where to save. Several images gain `_0`, `_1` and so on before the extension.",
      },
    },
  },
  outputs: {
    urls: { description: "Links to the images.", empty: [] },
    b64_json: {
      description: `The images in base64. A reply over ${IMAGE_LIMIT_MIB} MiB crashes the block.`,
      empty: [],
    },
    revised_prompts: { description: "The prompts as the model rewrote them.", empty: [] },
    saved_files: { description: "Absolute paths of the files written.", empty: [] },
    success: { description: "Whether the images arrived.", empty: false },
    provider_metadata: { description: "`created`, in Unix seconds.", empty: {} },
  },

  async run(inputs, context) {
    const connection = { ...connectionOf(inputs, context.settings), signal: context.signal };
    checkOperation(inputs, connection.model);
    const [image, mask, target] = [inputs.image, inputs.mask, inputs.output_file].map(
      (path) => path && absolutePath(path, context),
    );
    const { created, images } = await createImages({ ...inputs, image, mask }, connection);
    const every = (key: keyof Image): string[] => images.flatMap((found) => found[key] || []);
    const outputs = {
      urls: every("url"),
      b64_json: every("b64_json"),
      revised_prompts: every("revised_prompt"),
      saved_files: target ? await save(images, target, inputs.n, connection) : [],
      success: true,
      provider_metadata: { created },
    };
    return { outputs };
  },
};

function connectionOf({ profile: name, provider, model, api_key, api_url }: Inputs, settings: Settings): Connection {
  if (name && provider) throw new InvalidInputs("Give profile or provider, not both.");
  const profile = provider ? undefined : name ? requireProfile(name, settings) : findProfile(undefined, settings);
  const connection = layerOptions(DEFAULTS, [profile?.options, { provider, model, api_key, api_url }], settings);
  // OpenAI has withdrawn dall-e-3, but servers that imitate it still go by that name.
  const fallback = connection.provider === "openai" ? "gpt-image-2" : "dall-e-3";
  return { ...connection, model: connection.model || fallback };
}

function checkOperation({ operation, prompt, image }: Inputs, model: string): void {
  const operations = operationsOf(model);
  if (!operations.includes(operation)) {
    throw new InvalidInputs(`For the model ${quote(model)}, operation must be ${listNames(operations, "or")}.`);
  }
  if (operation !== "variation" && !prompt) throw new InvalidInputs(`The operation ${operation} needs a prompt.`);
  if (operation !== "generate" && !image) throw new InvalidInputs(`The operation ${operation} needs an image.`);
}

async function save(images: Image[], target: string, asked: number, connection: Connection): Promise<string[]> {
  const { dir, name, ext } = parse(target);
  await mkdir(dir, { recursive: true });
  const files: string[] = [];
  for (const [index, image] of images.entries()) {
    const file = asked > 1 || images.length > 1 ? join(dir, `${name}_${index}${ext}`) : target;
    await writeFile(file, await bytesOf(image, connection));
    files.push(file);
  }
  return files;
}
