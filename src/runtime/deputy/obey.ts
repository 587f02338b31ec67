// The deputy's side of an order.
import { isRefusal, type Refusal, refuse } from "../../engine/refusal.ts";
import { type Run, statusOf } from "../../engine/run.ts";
import { describeOutcome } from "../../view/landing.ts";
import type { Asker } from "../landing/claims.ts";
import type { Runtime } from "../runtime.ts";
import { namedToResume, resume } from "../unattended/resuming.ts";
import type { Begun, Order } from "./orders.ts";

type Answer = (answer: Begun | Refusal) => void;

/** Answers once the runs are claimed, and returns when there is no more to do. */
export async function obey(runtime: Runtime, order: Order, answer: Answer): Promise<void> {
  if (order.to === "resume") return obeyResume(runtime, order, answer);
  const runs: Run[] = [];
  for (const { run_id } of order.seen) {
    const { run, refusal } = await runtime.read(run_id);
    if (refusal) return answer(refusal);
    runs.push(run);
  }
  const left_out: Begun["left_out"] = [];
  const asker: Asker = {
    by: order.by,
    seen: order.seen,
    onOutcome: ({ id }, outcome) => left_out.push({ run_id: id, reason: describeOutcome(outcome) }),
    onClaimed: (claimed) => answer(answerOf(claimed, [...left_out])),
  };
  const landings = await runtime.landings();
  if (order.to !== "revise" && order.to !== "mend") return void (await landings.land(order.to, runs, asker));
  const [run] = runs as [Run];
  const last = run.landing?.last;
  const misfit = last?.kind === "setAside" && last.misfit ? { ...last.misfit, reason: last.reason } : undefined;
  if (order.to === "mend" && !misfit) return answer(refuse("invalid_arguments", `${run.id} needs no mending.`));
  const started = await landings.followUp(run, {
    ...asker,
    ...("comment" in order ? { comment: order.comment } : { misfit }),
  });
  return isRefusal(started) ? answer(started) : stayWith(runtime, [started]);
}

async function obeyResume(
  runtime: Runtime,
  { runs: ids, by }: Order & { to: "resume" },
  answer: Answer,
): Promise<void> {
  const named = await namedToResume(runtime, ids);
  if (isRefusal(named)) return answer(named);
  const byHand = named.find(({ isAttended }) => isAttended);
  if (byHand) return answer(refuse("invalid_arguments", `Your own agent has taken ${byHand.id} over.`));
  const runs = await resume(runtime, named, by);
  const ours = runs.filter(({ id }) => runtime.carrier.carries(id));
  const left_out = runs
    .filter((run) => !ours.includes(run))
    .map((run) => ({ run_id: run.id, reason: `${run.id} needs no resuming: it is ${statusOf(run)}.` }));
  answer(answerOf(ours, left_out));
  await stayWith(runtime, ours);
}

function answerOf(begun: Run[], left_out: Begun["left_out"]): Begun | Refusal {
  if (begun.length > 0) return { begun: begun.map(({ id }) => id), left_out };
  return refuse("stale_ticket", left_out[0]?.reason ?? "Another process is at work on it.");
}

/** A deputy leaves a run that is held up, to make way for a `stepgate resume` with a better environment. */
function stayWith({ carrier }: Runtime, runs: Run[]): Promise<void> {
  return new Promise((leave) => {
    const look = (): void => {
      if (runs.every(({ id }) => carrier.isAtRest(id, "decisions"))) leave();
    };
    carrier.onSeen = look;
    look();
  });
}
