import { setFlagsFromString } from "node:v8";

/**
 * After any burst of work V8 keeps some 40 MB for young objects. Every conversation has a server of its own, and each
 * command that one spawns forks its memory, so here that room costs more than it saves.
 * Changing a flag voids Node's code cache, so this is called once the start-up is over.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1");
}
