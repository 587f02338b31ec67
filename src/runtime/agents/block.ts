// An agent for an `Agent` block.
import type { AgentAnswer, AgentQuestion } from "../../blocks/block.ts";
import { type Conversation, conversationAfter, costOf } from "../../engine/agents.ts";
import { sum } from "../../engine/amounts.ts";
import { allEvents } from "../../store/run-store.ts";
import type { Assignment } from "../work/assignment.ts";
import { callAgent } from "./call.ts";

export async function askAgent(
  assignment: Assignment,
  { agent, prompt, shape, session }: AgentQuestion,
): Promise<AgentAnswer> {
  const { ending, calls } = await callAgent(assignment, {
    agent,
    shape,
    conversation: session === undefined ? undefined : await conversationOf(assignment, session),
    prompt: (isContinued) => (isContinued || session === undefined ? prompt : undefined),
  });
  return { ending, session: calls.findLast((call) => call.session)?.session, cost: sum(calls.map(costOf)) };
}

/** The conversation, with what this run has already spent on it. */
async function conversationOf({ store, run }: Assignment, session: string): Promise<Conversation | undefined> {
  const events = await allEvents(store, run.id);
  return events
    .flatMap((event) => (event.type === "agentRan" && event.call.session === session ? event.call : []))
    .reduce<Conversation | undefined>(conversationAfter, { session, tokens: 0, usd: 0 });
}
