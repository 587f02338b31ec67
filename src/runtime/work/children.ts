// Child workflows. A child is a run of its own, and only the task that started it ever drives it.

import type { JsonObject } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import type { BlockResult } from "../../blocks/block.ts";
import { activeWork, firstAsking, type Run, statusOf } from "../../engine/run.ts";
import { newRunId } from "../../store/run-id.ts";
import { bindToProject } from "../../workflow/binding.ts";
import { notAChild } from "../../workflow/library.ts";
import { isTrusted } from "../../workflow/trust.ts";
import { launchBlocks } from "../launch.ts";
import type { Assignment } from "./assignment.ts";

export async function runChild(assignment: Assignment, name: string, inputs: JsonObject): Promise<BlockResult> {
  const { run, work, signal, store, runs, settings } = assignment;
  const { maxDepth } = settings.automation;
  if ((run.parent?.depth ?? 0) >= maxDepth) {
    const failure = `Recursion depth limit exceeded: calling ${quote(name)} would nest more than ${maxDepth} workflows (WORKFLOWS_MAX_RECURSION_DEPTH).`;
    return { outputs: {}, failure, fatal: true };
  }
  const child = (work.child && (await store.load(work.child))) || (await startChild(assignment, name, inputs));

  const { answer } = work;
  if (answer && activeWork(child).some(({ ticket, question }) => question && ticket === answer.childTicket)) {
    await runs.submit(child.id, { type: "answer", by: answer.by, ticket: answer.childTicket, answer: answer.text });
  }
  // The parent shared its child's hold. It runs again only after a person's retry, so that is handed down.
  if (activeWork(child).some(({ status, obstacle }) => obstacle && status === "waiting"))
    await runs.submit(child.id, { type: "retry" });
  const settled = await runs.attend(child.id, "driver", (now) => statusOf(now) !== "running", { signal });
  signal.throwIfAborted();
  if (!settled) throw new Error(`The child run ${child.id} was deleted.`);
  return resultOf(settled);
}

async function startChild(
  { run, work, claim, signal, library, store, runs, settings }: Assignment,
  name: string,
  inputs: JsonObject,
): Promise<Run> {
  const written = await library.find(name);
  if (written.plan.kind !== "blocks") throw new Error(notAChild(name));
  const workflow = await bindToProject(written, settings, run.cwd);
  const root = run.parent?.root ?? run.id;
  // The child needs trust: a step workflow starts without the client asking, and an agent could write its file.
  if ((await store.load(root))?.plan.kind === "steps" && !isTrusted(workflow, settings)) {
    throw new Error(`${quote(name)} is not trusted. A person can run: stepgate trust ${name}`);
  }
  // The parent learns the id first, so that a crash between the two writes leaves no orphan.
  const id = work.child ?? newRunId();
  const { refusal } = await runs.submit(run.id, {
    type: "startChild",
    address: work.address,
    claim: claim.number,
    child: id,
  });
  if (refusal) throw new Error(refusal.message);
  signal.throwIfAborted();
  const parent = { ...work.address, run: run.id, root, depth: (run.parent?.depth ?? 0) + 1 };
  return runs.create(launchBlocks(workflow, inputs, { id, cwd: run.cwd, parent }, settings));
}

function resultOf(child: Run): BlockResult {
  const asking = firstAsking(child);
  if (asking?.question) return { question: { text: asking.question.text, childTicket: asking.ticket } };
  const obstacle = activeWork(child).find((work) => work.obstacle)?.obstacle;
  if (obstacle) return { obstacle };
  const { outputs = {}, reason, fatal } = child.ending ?? {};
  if (child.phase === "completed") return { outputs };
  const failure = fatal
    ? reason
    : `The child workflow ${quote(child.plan.name)} ${child.phase === "failed" ? "failed" : "was cancelled"}: ${reason}`;
  return { outputs: {}, failure, crashed: true, fatal };
}
