import type { BlockType } from "./block.ts";

export const prompt: BlockType<{ prompt: string }> = {
  description: "Pauses the run, once the rest of its wave has ended, until the agent or a person answers.",
  inputs: {
    type: "object",
    required: ["prompt"],
    additionalProperties: false,
    properties: { prompt: { type: "string", description: "The question." } },
  },
  outputs: { response: { description: "The answer, as given.", empty: "" } },
  async run({ prompt: text }, { answer }) {
    return answer === undefined ? { question: { text } } : { outputs: { response: answer } };
  },
};
