// Small plans with loops, routes and `on_failure`: a few shapes, each with every mix of what its steps may have.
import { loopOf, planOf, routeTo, VERIFY } from "./story.js";

const [PLAIN, RETRY, CHECK, APPROVAL] = [{}, { maxAttempts: 2 }, { verify: VERIFY }, { approval: true }];
const [TWICE, TASK] = [{ maxVisits: 2 }, { task: { type: "Shell", inputs: {} } }];
const failsTo = (onFailure) => ({ onFailure });
const step = (id, ...keys) => Object.assign({ id }, ...keys);

/** The plans that `shape` gives for each way to pick one from every list. */
function mixes(shape, choices, ...more) {
  return choices ? choices.flatMap((choice) => mixes((...rest) => shape(choice, ...rest), ...more)) : [shape()];
}

export const PROCESS_FAMILIES = [
  {
    name: "a route or on_failure",
    plans: mixes(
      (a, way, gate) =>
        planOf([step("a", a), step("b", way, gate), step("c", APPROVAL), "d"], a.approval ? "none" : "any"),
      [PLAIN, TWICE, APPROVAL],
      [routeTo("a"), routeTo("b"), routeTo("a", "d"), failsTo("a"), { ...routeTo("a"), ...failsTo("a") }],
      [PLAIN, RETRY, CHECK, APPROVAL, TWICE, TASK, { commit: true }],
    ),
  },
  {
    name: "routes in a group",
    oneLapEach: true,
    plans: mixes(
      (way, gate, sibling) => planOf(["a", "b", [step("c", way, gate), step("d", sibling)], "e", "f"]),
      [routeTo("b"), routeTo("c"), routeTo("f"), failsTo("b")],
      [PLAIN, CHECK, APPROVAL],
      [PLAIN, TWICE, APPROVAL, routeTo("a"), routeTo("e"), failsTo("a")],
    ),
  },
  {
    name: "ways back to what the server does",
    oneLapEach: true,
    plans: mixes(
      (a, c, d, way) => planOf([step("a", a), step("b", APPROVAL), step("c", c), step("d", d), step("e", way)]),
      [PLAIN, routeTo("e")],
      [PLAIN, TASK],
      [PLAIN, TASK],
      [routeTo("b"), routeTo("c"), failsTo("c"), failsTo("d")],
    ),
  },
  {
    name: "a loop",
    plans: mixes(
      (source, body, loop) => planOf([step("a", source), loopOf("l", "a", body, loop), "z"]),
      [PLAIN, CHECK, APPROVAL, TASK],
      [
        ...[RETRY, CHECK, APPROVAL, TWICE, TASK].map((keys) => [step("b", keys), "c"]),
        ...[["b", "c", "d"], [["b", "c"]], [step("b", { next: ["d", "l"] }), step("c", CHECK), "d"]],
      ],
      [PLAIN, TWICE],
    ),
  },
  {
    name: "two loops, or a way past one",
    plans: mixes(
      (a, first, second) => planOf([step("a", a), "b", loopOf("l", first, ["c"]), loopOf("m", second, ["c"])]),
      [PLAIN, { next: ["l", "m"] }, routeTo("l", "m")],
      ["b", "none", "two"],
      ["b", "none", "one"],
    ),
  },
  {
    name: "a route or on_failure in a loop",
    oneLapEach: true,
    plans: mixes(
      (a, b, way, gate) => planOf([step("a", a), loopOf("l", "two", [step("b", b), step("c", way, gate)])]),
      [PLAIN, APPROVAL],
      [PLAIN, TWICE, TASK],
      [routeTo("a"), routeTo("b"), routeTo("b", "l"), failsTo("b"), failsTo("l")],
      [PLAIN, APPROVAL],
    ),
  },
  {
    name: "a way back over a loop",
    oneLapEach: true,
    plans: mixes(
      (body, loop, way) => planOf(["a", loopOf("l", "a", body, loop), step("z", way)]),
      [["b"], [step("b", TWICE)], [[step("b", routeTo("l")), "c"]], [step("b", routeTo("d")), step("c", CHECK), "d"]],
      [PLAIN, TWICE],
      [routeTo("a"), failsTo("l")],
    ),
  },
];
