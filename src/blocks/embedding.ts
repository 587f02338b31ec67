import { type EmbedOptions, embed } from "../models/embeddings.ts";
import { messageOf } from "../support/errors.ts";
import { type BlockResult, type BlockType, InvalidInputs } from "./block.ts";
import { emptyOutputs } from "./execute.ts";

interface Inputs extends Omit<EmbedOptions, "signal"> {
  text?: string;
  texts?: string[];
}

export const embedding: BlockType<Inputs> = {
  description: "Turns texts into vectors through OpenAI's embeddings API, on any host that serves it.",
  inputs: {
    type: "object",
    additionalProperties: false,
    properties: {
      text: { type: "string", description: "One text. Give this or `texts`." },
      texts: {
        type: "array",
        items: { type: "string" },
        minItems: 1,
        maxItems: 2048,
        jsonText: true,
        description: "Up to 2,048 texts. Give this or `text`.",
      },
      profile: {
        type: "string",
        default: "embedding",
        description: "A profile of llm-config.yml. The default profile stands in for one that is missing.",
      },
      model: { type: "string", description: "Otherwise the profile's, or text-embedding-3-small." },
      api_key: { type: "string", description: "Overrides the profile's key." },
      api_url: { type: "string", description: "Overrides the profile's base URL." },
      timeout: {
        type: "number",
        minimum: 1,
        maximum: 300,
        description: "Seconds for each request of up to 64 texts. Otherwise the profile's, or 30.",
      },
    },
  },
  outputs: {
    embedding: { description: "The vector of `text`. Empty for `texts`.", empty: [] },
    embeddings: { description: "One vector for each text, in order.", empty: [] },
    dimensions: { description: "The length of a vector.", empty: 0 },
    success: { description: "Whether the vectors arrived.", empty: false },
    metadata: { description: "Read it as `outputs.metadata`: `model`, `count` and `usage`, or `error`.", empty: {} },
  },

  async run({ text, texts, ...options }, { settings, signal }): Promise<BlockResult> {
    if ((text === undefined) === (texts === undefined)) throw new InvalidInputs("Give exactly one of text and texts.");
    try {
      const { model, vectors, usage } = await embed(texts ?? [text ?? ""], { ...options, signal }, settings);
      const [first = []] = vectors;
      const metadata = { model, count: vectors.length, usage };
      return {
        outputs: {
          embedding: texts ? [] : first,
          embeddings: vectors,
          dimensions: first.length,
          success: true,
          metadata,
        },
      };
    } catch (error) {
      signal.throwIfAborted();
      const failure = messageOf(error);
      return { outputs: { ...emptyOutputs(embedding), metadata: { error: failure } }, failure };
    }
  },
};
