// What to type next, in the same words wherever a command says it.
import type { Run, Work } from "../engine/run.ts";
import { shellWord } from "../support/shell-word.ts";

export function howToResume(id: string): string {
  return `No process is carrying it. Unless a worker is running, carry on with: stepgate resume ${id}`;
}

export function howToAnswer({ id }: Run, { plan, ticket }: Work): string {
  return `To answer: stepgate answer ${id} ${shellWord(plan.id)} TEXT --ticket ${ticket}`;
}
