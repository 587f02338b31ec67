// The body of a change's pull request.
import { readJson } from "../base/parse-json.ts";
import { clip } from "../base/text.ts";
import type { Origin, Run } from "../engine/run.ts";
import { plain } from "./markdown.ts";
import { forOthers, type Hidden, type ProofView } from "./proof.ts";
import { proofMarkdown } from "./proof-text.ts";

const [BEGIN, END] = ["<!-- stepgate -->", "<!-- /stepgate -->"];
/** Together they stay under GitHub's 65,536 characters. */
const [LONGEST_DESCRIPTION, LONGEST_PROOF] = [20_000, 40_000];

/** `runs` are the first and its follow-ups. `repository` is the pull request's, if it is known. */
export function pullRequestBody(runs: Run[], proof: ProofView, repository: string | undefined, hidden: Hidden): string {
  const told = runs
    .filter(({ phase, follows }, at) => phase === "completed" && (at === 0 || follows?.comment))
    .map((run) => [run.follows?.comment && `**Revised for:** ${plain(run.follows.comment)}`, descriptionBy(run)]);
  const parts = [
    closing(runs[0]?.issue, repository),
    // The proof goes before an agent's words, which could leave a comment or a fence open and hide it.
    clip(proofMarkdown(forOthers(proof, hidden)), LONGEST_PROOF),
    "### Description",
    clip(forOthers(told.flat().filter(Boolean).join("\n\n"), hidden), LONGEST_DESCRIPTION),
  ];
  return [BEGIN, ...parts.filter(Boolean).map((part) => part.replaceAll(END, "")), END].join("\n\n");
}

/** What a person has written around Stepgate's part stays. */
export function withBody(existing = "", body: string): string {
  const [begin, end] = [existing.indexOf(BEGIN), existing.lastIndexOf(END)];
  if (begin < 0 || end < begin) return [existing.trimEnd(), body].filter(Boolean).join("\n\n");
  return existing.slice(0, begin) + body + existing.slice(end + END.length);
}

/** The last output that an agent wrote as text. */
function descriptionBy({ steps }: Run): string {
  const texts = steps.flatMap(({ status, plan, output = null }) =>
    status === "completed" && !plan.task && typeof readJson(output) === "string" ? String(output) : [],
  );
  return texts.at(-1) ?? "";
}

/** An issue of another repository is named in full, since a bare number would close the wrong one. */
function closing({ number, url = "" }: Origin["issue"] = {}, own?: string): string {
  const [, repository = "", inUrl] = /^https?:\/\/[^/]+\/([\w.-]+\/[\w.-]+)\/issues\/(\d+)$/.exec(url) ?? [];
  const where = own && own.toLowerCase() !== repository.toLowerCase() ? repository : "";
  return (number ?? inUrl) === undefined ? "" : `Closes ${where}#${number ?? inUrl}`;
}
