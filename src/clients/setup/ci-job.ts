// The job that checks a pull request's proof on GitHub.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { CommandFailed } from "../../support/errors.ts";
import { type Edit, planEdit } from "./edit.ts";
import { installationFor } from "./installation.ts";

/** How the job gets Stepgate, which is on no registry, and then starts it. */
const INSTALLS = {
  npm: ["npm ci", "npx --no stepgate"],
  npmUnlocked: ["npm install --no-package-lock", "npx --no stepgate"],
  pnpm: ["corepack enable && pnpm install", "pnpm exec stepgate"],
  yarn: ["corepack enable && yarn install", "yarn run stepgate"],
  // Not in vendor/, which Go would take for its own.
  packed: ["npm install --global ./.github/stepgate-*.tgz", "stepgate"],
};
const LOCKS = {
  "pnpm-lock.yaml": INSTALLS.pnpm,
  "yarn.lock": INSTALLS.yarn,
  "package-lock.json": INSTALLS.npm,
  "npm-shrinkwrap.json": INSTALLS.npm,
};

/** A job that somebody has edited, as to add a tool chain, is theirs. */
export function planCiJob(project: string, file: string, remove: boolean): Edit {
  const isOurs = (text: string): boolean =>
    Object.values(INSTALLS).map(jobWith).includes(text.replaceAll("\r\n", "\n"));
  const job = jobWith(installIn(project));
  const edit = planEdit(join(project, file), "the job that checks each pull request", (text) => {
    if (text !== undefined && !isOurs(text)) return text;
    if (remove) return undefined;
    return text?.replaceAll("\r\n", "\n") === job ? text : job;
  });
  if (remove && edit.after !== undefined)
    throw new CommandFailed(`${edit.file} has been edited, so it is left for you to delete.`);
  return { ...edit, privacy: "shared" };
}

export function whyJobLacksStepgate(project: string): string | undefined {
  const folder = join(project, ".github");
  const isPacked = existsSync(folder) && readdirSync(folder).some((name) => /^stepgate-.*\.tgz$/.test(name));
  if (isPacked || installIn(project) !== INSTALLS.packed) return undefined;
  return `Run \`npm pack\` in Stepgate's clone, and commit that file in ${folder}.`;
}

function installIn(project: string): string[] {
  if (installationFor(project) !== "dependency") return INSTALLS.packed;
  return Object.entries(LOCKS).find(([lock]) => existsSync(join(project, lock)))?.[1] ?? INSTALLS.npmUnlocked;
}

function jobWith([install, stepgate]: string[]): string {
  return `# From \`stepgate init --project --ci github\`. The policy is \`proof\` in the base branch's stepgate.yaml.
name: Stepgate
on: pull_request
permissions:
  contents: read
jobs:
  proof:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: \${{ github.event.pull_request.head.sha }} # No run has seen GitHub's merge commit.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # Set up here whatever else the project's tests need.
      - name: Install Stepgate
        run: ${install}
      - name: Check the proof
        shell: bash
        run: |
          base="origin/$GITHUB_BASE_REF"
          git fetch --quiet origin '+refs/notes/stepgate/*:refs/notes/stepgate/*'
          for commit in $(git rev-list "$base..HEAD"); do
            git notes --ref "stepgate/$commit" show "$commit" 2>/dev/null || true
          done > "$RUNNER_TEMP/records.jsonl"
          ${stepgate} proof --from "$RUNNER_TEMP/records.jsonl" --base "$base" --markdown | tee -a "$GITHUB_STEP_SUMMARY"
`;
}
