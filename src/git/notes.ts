// A proof's record travels as a Git note, under a ref of the commit's own, so that no two pushes clash.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeBlob } from "./entries.ts";
import { type Git, GitError } from "./git.ts";

const NOTES = "refs/notes/stepgate";

export function noteRefOf(commit: string): string {
  return `${NOTES}/${commit}`;
}

export function readNote(git: Git, commit: string): Promise<string | undefined> {
  return git.ask(["notes", "--ref", noteRefOf(commit), "show", commit]);
}

export async function writeNote(git: Git, commit: string, text: string): Promise<void> {
  if ((await readNote(git, commit)) === text) return;
  const blob = await writeBlob(git, `${text}\n`);
  await git.run(["notes", "--ref", noteRefOf(commit), "add", "--force", "--reuse-message", blob, commit]);
}

/** From within a hook, so it starts none. It keeps the terminal, where Git may ask for a password. */
export async function pushNotes({ root, env }: Git, remote: string, refs: string[]): Promise<void> {
  const options = ["--quiet", "--force", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
  const child = spawn("git", ["push", ...options, "--", remote, ...refs], { cwd: root, env, stdio: ["ignore", 2, 2] });
  const [code] = await once(child, "close");
  if (code !== 0) throw new GitError(`Could not push the proof's record to ${remote}.`);
}
