// The routes that read a run's files.
import { unknownStep } from "../../engine/guidance.ts";
import { findStep } from "../../engine/run.ts";
import {
  accepted,
  fields,
  load,
  onlyParameter,
  personAtDashboard,
  type Route,
  readQuery,
  TEXT,
  TREE,
} from "./route.ts";

export const readDiff: Route = async (call) => {
  const { step_id } = readQuery<{ step_id?: string }>(fields({ step_id: TEXT }), call.query);
  return accepted(await (await call.runtime.code()).changes(await load(call), step_id));
};

const NUMBER = { type: "integer", minimum: 1 };

export const readWork: Route = async (call) => {
  const { from, to } = readQuery<Record<"from" | "to", number>>(
    fields({ from: NUMBER, to: NUMBER }, "from", "to"),
    call.query,
  );
  return (await call.runtime.code()).changesBetween(await load(call), from, to);
};

const PATCH = fields({ from: TREE, to: TREE, path: TEXT, renamed_from: TEXT }, "from", "to");
type PatchQuery = Record<"from" | "to", string> & Partial<Record<"path" | "renamed_from", string>>;

export const readPatch: Route = async (call) => {
  const { from, to, ...paths } = readQuery<PatchQuery>(PATCH, call.query);
  return (await call.runtime.code()).readablePatch(await load(call), { from, to }, Object.values(paths));
};

export const readReview: Route = async (call) => {
  const step_id = onlyParameter("step_id", call);
  const run = await load(call);
  const step = accepted(findStep(run, step_id) ?? unknownStep(run, step_id));
  return (await call.runtime.code()).present(run, step);
};

export const readProof: Route = async (call) => call.runtime.standingOf(await load(call));

export const readRestore: Route = async (call) => {
  const [to, by] = [onlyParameter("to_step_id", call), personAtDashboard(call.runtime)];
  return accepted(await (await call.runtime.code()).previewRestore(await load(call), to, by));
};
