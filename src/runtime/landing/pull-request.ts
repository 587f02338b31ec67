// `pr`: pushes a run's change, proved on the remote's branch, and opens or updates its pull request with the user's `gh`.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { parseJson } from "../../base/parse-json.ts";
import { clip } from "../../base/text.ts";
import type { LandingOutcome } from "../../engine/landing.ts";
import { GitError } from "../../git/git.ts";
import { isAncestor } from "../../git/head.ts";
import { isPinned, pin } from "../../git/pins.ts";
import { fetchBranch, pushBranch, remotesOf } from "../../git/remote.ts";
import { hasCode } from "../../support/errors.ts";
import { keptPath } from "../../support/scratch.ts";
import { forOthers, proofView } from "../../view/proof.ts";
import { pullRequestBody, withBody } from "../../view/pull-request.ts";
import { attachRecord, hiddenAt } from "../proof/notes.ts";
import { type Errand, fitOnto, followRebase } from "./fitting.ts";

const GH_TIMEOUT_MS = 120_000;
const NO_PROGRAM = 127;

interface PullRequest {
  url: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  body?: string;
}

/** An open pull request keeps its base, which a person may have changed, unless `onto` was chosen with --onto. */
export async function proposeTo(errand: Errand, onto: string, isChosen: boolean): Promise<LandingOutcome> {
  const { git, lineage, source, bench, confirm } = errand;
  const { first, runs } = lineage;
  const branch = first.unattended?.worktree?.branch as string;
  const { upstream, own } = await remotesOf(git, onto);
  bench.progress(`Fetching from ${upstream.name}`);
  // The local branch may be behind the remote's, or have commits that are not to be published.
  const target = await fetchBranch(git, upstream.name, onto);
  if (!target) throw new GitError(`${upstream.name} has no branch ${onto}. Push it, or name another with --onto.`);
  const fit = await fitOnto(errand, `${upstream.name}/${onto}`, target);
  if (fit.kind !== "fits") return fit;

  const { commit, proof, found } = fit;
  const replaces = await fetchBranch(git, own.name, branch);
  const [ids, pushedTo] = [runs.map(({ id }) => id), `${own.name}/${branch}`];
  if (replaces && !(await isAncestor(git, replaces, found.tip)) && !(await isPinned(git, ids, replaces)))
    throw new GitError(
      `${pushedTo} has commits that no run made, and a push would drop them. Take them in, and try again: git switch ${found.branch} && git merge ${pushedTo}`,
    );
  const head =
    own.repository && own.repository !== upstream.repository ? `${own.repository.split("/")[0]}:${branch}` : branch;
  const { url, state = "OPEN" } = (await pullRequestOf(errand, head)) ?? {};
  if (state !== "OPEN") return { kind: "setAside", reason: `Its pull request is ${state.toLowerCase()}: ${url}` };

  await confirm();
  bench.progress(`Pushing ${branch}`);
  // The pin says that a later push may replace it.
  await pin(git, lineage.latest.id, [commit]);
  await pushBranch(git, own.name, { branch, commit, replaces, note: await attachRecord(git, proof, bench.settings) });
  await followRebase(errand, found.tip, commit);

  const hidden = hiddenAt(bench.settings, git.root, ...runs.map(({ repository }) => repository?.worktree ?? ""));
  const view = proofView(proof, proof.run ? await source.events(proof.run.id) : []);
  const body = pullRequestBody(runs, view, upstream.repository, hidden);
  const title = clip(forOthers(first.title ?? first.plan.name, hidden), 250);
  // It is read again, since a person may have edited it during the push.
  const open = url && (await pullRequestOf(errand, head));
  const sent = open
    ? await gh(
        errand,
        ["edit", head, ...(isChosen ? ["--base", onto] : []), "--body-file", "-"],
        withBody(open.body, body),
      )
    : await gh(errand, ["create", "--head", head, "--base", onto, "--title", title, "--body-file", "-"], body);
  const pushed = { kind: "pushed", onto, commit, branch } as const;
  if (sent.exitCode === 0) return { ...pushed, url: url ?? sent.stdout.trim().split("\n").at(-1) };
  if (sent.exitCode !== NO_PROGRAM)
    return {
      ...pushed,
      hasFailed: true,
      reason: `${branch} is pushed, but gh failed: ${clip(sent.stderr.trim(), 1000)}`,
    };
  const file = join(keptPath(bench.settings, first.id), "pull-request.md");
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(file, body);
  return {
    ...pushed,
    reason: `gh is not installed, so open the pull request from ${branch} into ${onto} yourself. Its text is in ${file}`,
  };
}

async function pullRequestOf(errand: Errand, head: string): Promise<PullRequest | undefined> {
  const { exitCode, stdout } = await gh(errand, ["view", head, "--json", "url,state,body"]);
  return exitCode === 0 ? (parseJson(stdout) as PullRequest | undefined) : undefined;
}

async function gh(
  { git, bench }: Errand,
  args: string[],
  input?: string,
): Promise<{ exitCode: number; stdout: string; stderr: string }> {
  const output = { stdout: "", stderr: "" };
  const { exitCode } = await bench
    .runCommand(["gh", "pr", ...args], {
      ...{ cwd: git.root, input, signal: bench.signal, timeoutMs: GH_TIMEOUT_MS },
      env: { ...bench.settings.env, GH_PROMPT_DISABLED: "1", GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined },
      onOutput(chunk, stream) {
        output[stream] += chunk;
      },
    })
    .catch((error) => (hasCode(error, "ENOENT") ? { exitCode: NO_PROGRAM } : Promise.reject(error)));
  return { exitCode, ...output };
}
