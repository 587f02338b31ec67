// `pr`: pushes a run's change, proved on the remote's branch, and opens or updates its pull request with the user's `gh`.
import { parseJson } from "../../base/parse-json.ts";
import { clip } from "../../base/text.ts";
import type { LandingOutcome } from "../../engine/landing.ts";
import { GitError } from "../../git/git.ts";
import { isAncestor, tipOf } from "../../git/head.ts";
import { readNote } from "../../git/notes.ts";
import { fetchBranches, pushBranch, remoteOf } from "../../git/remote.ts";
import { hasCode } from "../../support/errors.ts";
import { shellWord } from "../../support/shell-word.ts";
import { forOthers, proofView } from "../../view/proof.ts";
import { pullRequestBody, withBody } from "../../view/pull-request.ts";
import { attachRecord, hiddenAt } from "../proof/notes.ts";
import { type Errand, fitOnto } from "./fitting.ts";
import { followRebase } from "./onto-branch.ts";

const GH_TIMEOUT_MS = 120_000;
const NO_PROGRAM = 127;

interface PullRequest {
  url: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  body?: string;
}

export async function proposeTo(errand: Errand, onto: string): Promise<LandingOutcome> {
  const { git, lineage, source, bench, confirm } = errand;
  const { first, runs } = lineage;
  const branch = first.unattended?.worktree?.branch as string;
  const remote = await remoteOf(git, onto);
  bench.progress(`Fetching from ${remote.name}`);
  const tips = await fetchBranches(git, remote.name, [onto, branch]);
  // The local branch may be behind the remote's, or have commits that are not to be published.
  const target = tips.get(onto) ?? (await tipOf(git, onto));
  if (!target) throw new GitError(`Neither ${remote.name} nor ${git.root} has a branch ${onto}. Name one with --onto.`);
  const fit = await fitOnto(errand, tips.has(onto) ? `${remote.name}/${onto}` : onto, target);
  if (fit.kind !== "fits") return fit;

  const { commit, proof, found } = fit;
  const replaces = tips.get(branch);
  // A commit that has a record here is one that was pushed from here.
  if (replaces && !(await isAncestor(git, replaces, found.tip)) && !(await readNote(git, replaces)))
    throw new GitError(`${remote.name}/${branch} has commits that no run made, and a push would drop them.`);
  const viewed = await gh(errand, ["pr", "view", branch, "--json", "url,state,body"]);
  const open = viewed.exitCode === 0 ? (parseJson(viewed.stdout) as PullRequest | undefined) : undefined;
  if (open?.url && open.state !== "OPEN")
    return { kind: "setAside", reason: `Its pull request is ${open.state.toLowerCase()}: ${open.url}` };

  await confirm();
  bench.progress(`Pushing ${branch}`);
  const hidden = hiddenAt(bench.settings, git.root, ...runs.map(({ repository }) => repository?.worktree ?? ""));
  const note = await attachRecord(git, proof, bench.settings);
  await pushBranch(git, remote.name, { branch, commit, replaces, note });
  await followRebase(errand, found.tip, commit);

  const pushed = { kind: "pushed", onto, commit, branch } as const;
  if (viewed.exitCode === NO_PROGRAM) {
    const text = `\`stepgate proof ${shellWord(branch)} --markdown\` prints its proof`;
    return {
      ...pushed,
      reason: `gh is not installed, so open the pull request from ${branch} into ${onto} yourself. ${text}.`,
    };
  }
  const view = proofView(proof, proof.run ? await source.events(proof.run.id) : []);
  const body = pullRequestBody(runs, view, remote.url, hidden);
  const title = clip(forOthers(first.title ?? first.plan.name, hidden), 250);
  const sent = open?.url
    ? await gh(errand, ["pr", "edit", branch, "--base", onto, "--body-file", "-"], withBody(open.body, body))
    : await gh(errand, ["pr", "create", "--head", branch, "--base", onto, "--title", title, "--body-file", "-"], body);
  if (sent.exitCode === 0) return { ...pushed, url: open?.url ?? sent.stdout.trim().split("\n").at(-1) };
  return {
    ...pushed,
    hasFailed: true,
    reason: `${branch} is pushed, but gh failed: ${clip(sent.stderr.trim(), 1000)}`,
  };
}

async function gh(
  { git, bench }: Errand,
  args: string[],
  input?: string,
): Promise<{ exitCode: number; stdout: string; stderr: string }> {
  const output = { stdout: "", stderr: "" };
  const { exitCode } = await bench
    .runCommand(["gh", ...args], {
      ...{ cwd: git.root, input, signal: bench.signal, timeoutMs: GH_TIMEOUT_MS },
      env: { ...bench.settings.env, GH_PROMPT_DISABLED: "1", GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined },
      onOutput(chunk, stream) {
        output[stream] += chunk;
      },
    })
    .catch((error) => (hasCode(error, "ENOENT") ? { exitCode: NO_PROGRAM } : Promise.reject(error)));
  return { exitCode, ...output };
}
