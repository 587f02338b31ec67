import type { Schema } from "../support/schema.ts";
import { needsValue } from "./schema-parts.ts";

const limit = (description: string): Schema => needsValue({ type: "number", exclusiveMinimum: 0, description });

/** The same in both kinds of workflow. */
export const BUDGET: Schema = needsValue({
  type: "object",
  additionalProperties: false,
  properties: {
    usd: limit("US dollars, as the client reports them."),
    tokens: limit("Tokens read and written, without those read from a cache."),
    minutes: limit("The time for which agents work. Waiting uses none."),
  },
  description: "What the agents that a run starts may spend in all. Past it, the run waits for a person.",
});
