// What a loop must insert, worked out from the workflow and its list, and not from the event that says so.
import { valueIn } from "./terms.js";

export function listFor({ forEach }, inputs, outputOfSource) {
  const { from, name, keys } = forEach.list;
  return valueIn(from === "input" ? inputs[name] : outputOfSource, keys);
}

/** Their stages are fractions between the loop's and the next, so that no other step has to move. */
export function stepsOfItems({ id: loop, stage: first, forEach: { steps: body } }, list) {
  const stages = body.at(-1).stage + 1;
  return list.flatMap((item, at) => {
    const prefix = `${loop}[${at + 1}].`;
    return body.map((step) => ({
      ...step,
      ...{ loop, item, prefix, id: prefix + step.id, group: step.group && prefix + step.group },
      stage: first + (1 + at * stages + step.stage) / (1 + list.length * stages),
      boundsItem: step.stage === 0 || step.stage === stages - 1,
    }));
  });
}
