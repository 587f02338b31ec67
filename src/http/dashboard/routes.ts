import type { ServerResponse } from "node:http";
import type { Runtime } from "../../runtime/runtime.ts";
import { type Handler, sendJson, sendText } from "../exchange.ts";
import { readDiff, readPatch, readProof, readRestore, readReview, readWork } from "./code.ts";
import { EventStream } from "./events.ts";
import { serveFile } from "./files.ts";
import { mend, order, readBatch, readTask, resume, revise } from "./landing.ts";
import { listRuns, readChoices } from "./list.ts";
import { exportRun, readChanges, readEvent, readLive, readRewind, readRun, readWaiver } from "./reads.ts";
import { Download, type Route } from "./route.ts";
import { answer, cancel, deleteRun, judge, retry, rewind, setBudget } from "./writes.ts";

const ROUTES: Record<string, Route> = {
  "GET /api/choices": readChoices,
  "GET /api/runs": listRuns,
  "GET /api/runs/:id": readRun,
  "GET /api/runs/:id/changes": readChanges,
  "GET /api/runs/:id/event": readEvent,
  "GET /api/runs/:id/live": readLive,
  "GET /api/runs/:id/rewind": readRewind,
  "GET /api/runs/:id/waive": readWaiver,
  "GET /api/runs/:id/diff": readDiff,
  "GET /api/runs/:id/work": readWork,
  "GET /api/runs/:id/patch": readPatch,
  "GET /api/runs/:id/review": readReview,
  "GET /api/runs/:id/proof": readProof,
  "GET /api/runs/:id/restore": readRestore,
  "GET /api/runs/:id/export": exportRun,
  "GET /api/runs/:id/task": readTask,
  "GET /api/batches/:id": readBatch,
  "POST /api/land": order("land"),
  "POST /api/pr": order("pr"),
  "POST /api/mend": mend,
  "POST /api/revise": revise,
  "POST /api/resume": resume,
  "POST /api/runs/:id/rewind": rewind,
  "POST /api/runs/:id/approve": judge("approve"),
  "POST /api/runs/:id/reject": judge("reject"),
  "POST /api/runs/:id/waive": judge("waive"),
  "POST /api/runs/:id/answer": answer,
  "POST /api/runs/:id/retry": retry,
  "POST /api/runs/:id/budget": setBudget,
  "POST /api/runs/:id/cancel": cancel,
  "DELETE /api/runs/:id": deleteRun,
};

const ID = /(?<=^\/api\/(?:runs|batches)\/)[^/]+/;

/** The page, its API and its event stream. Whoever mounts it guards it. */
export function createDashboard(runtime: Runtime): { handle: Handler; events: EventStream } {
  const events = new EventStream(runtime);

  const handle: Handler = async (request, response, url) => {
    const name = `${request.method} ${url.pathname.replace(ID, ":id")}`;
    const route = ROUTES[name];
    const id = ID.exec(url.pathname)?.[0] ?? "";
    if (name === "GET /api/events") events.add(response);
    else if (route) send(response, await route({ runtime, request, query: url.searchParams, id }));
    else return serveFile(request, response, url);
    return true;
  };
  return { handle, events };
}

function send(response: ServerResponse, reply: object): void {
  if (reply instanceof Download) {
    response.setHeader("Content-Disposition", `attachment; filename="${reply.name}"`);
    sendText(response, 200, `${reply.type}; charset=utf-8`, reply.text);
  } else sendJson(response, 200, reply);
}
