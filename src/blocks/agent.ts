import { asText, type Json, type JsonObject } from "../base/json.ts";
import { readJson } from "../base/parse-json.ts";
import { sum } from "../engine/amounts.ts";
import { compileUserSchema, withNumericBounds } from "../support/user-schema.ts";
import type { BlockType } from "./block.ts";

const MOST_CORRECTIONS = 2;

interface Inputs {
  agent: string;
  prompt: string;
  output_schema?: JsonObject;
  session?: string;
}

export const agent: BlockType<Inputs> = {
  description: "Starts a coding agent in the run's folder, and gives its last message.",
  inputs: {
    type: "object",
    required: ["agent", "prompt"],
    additionalProperties: false,
    properties: {
      agent: {
        type: "string",
        minLength: 1,
        description: "claude, codex, gemini, opencode, copilot, or one of the agents in stepgate.yaml.",
      },
      prompt: { type: "string", minLength: 1, description: "What it is to do." },
      output_schema: { type: "object", jsonText: true, description: "A JSON Schema that the reply must fit." },
      session: {
        type: "string",
        pattern: "^(\\w[\\w-]*)?$",
        description: "An earlier block's session, to continue it.",
      },
    },
  },
  outputs: {
    reply: { description: "Its last message. With output_schema, the JSON that it spells.", empty: "" },
    session: { description: "The client's id for the conversation.", empty: "" },
    cost: { description: "usd, tokens and minutes. What the client does not report is null.", empty: {} },
  },
  async run({ agent: name, prompt, output_schema, session: given }, { callAgent }) {
    const shape = output_schema && withNumericBounds(output_schema);
    const validate = shape && compileUserSchema(shape);
    const task = shape
      ? `${prompt}\n\nReply with only JSON that fits this JSON Schema: ${JSON.stringify(shape)}`
      : prompt;
    const costs = [];
    let [text, session] = [task, given || undefined];
    for (let corrections = 0; ; corrections++) {
      const called = await callAgent({ agent: name, prompt: text, shape, session });
      const { ending } = called;
      if (ending.kind === "blocked") return { obstacle: ending.obstacle };
      session = called.session;
      costs.push(called.cost);
      const { usd = null, tokens = null, minutes = 0 } = sum(costs);
      const outputsWith = (reply: Json): JsonObject => ({
        reply,
        session: session ?? "",
        cost: { usd, tokens, minutes },
      });
      if (ending.kind === "failed") return { outputs: outputsWith(ending.output ?? ""), failure: ending.reason };
      const reply = shape ? readJson(ending.reply) : asText(ending.reply).trimEnd();
      const problems = validate?.(reply, "The reply").map(({ message }) => message) ?? [];
      const fault = reply === "" && session ? "The reply was empty." : problems.join(" ");
      if (!fault) return { outputs: outputsWith(reply) };
      if (corrections === MOST_CORRECTIONS) return { outputs: outputsWith(reply), failure: fault };
      text = `${session ? "" : `${task}\n\n`}Your last reply was refused. ${fault} Reply again.`;
    }
  },
};
