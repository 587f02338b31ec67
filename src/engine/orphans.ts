// Child runs whose parent has stopped waiting for them. They are noted in the parent's history, so no crash forgets one.
import type { Command } from "./commands.ts";
import type { Draft } from "./draft.ts";
import { AGENT, activeWork, findWork, isActive, type Run, type Work } from "./run.ts";

export function noteOrphans(draft: Draft, before: Run, command: Command): void {
  const by = ("by" in command && command.by) || AGENT;
  // A task that comes back with its child's result leaves no orphan.
  const finished =
    command.type === "settle" && !["interrupted", "lost"].includes(command.outcome.kind) ? command.claim : undefined;
  const isLeft = ({ address, child, claim }: Work): boolean => {
    const now = findWork(draft.run, address);
    return (!claim || claim.number !== finished) && !(now && isActive(now) && now.child === child);
  };
  const orphans = activeWork(before).flatMap((work) => (work.child && isLeft(work) ? { child: work.child, by } : []));
  if (orphans.length > 0) draft.emit({ type: "childrenOrphaned", orphans });
}

export function forgetOrphans(draft: Draft, cancelled: string[]): void {
  const children = cancelled.filter((id) => draft.run.orphans.some(({ child }) => child === id));
  if (children.length > 0) draft.emit({ type: "orphansCancelled", children });
}
