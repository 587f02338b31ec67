// A proof's record travels as a Git note, under a ref of the commit's own, so that no two pushes clash.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readBlobs, writeBlob } from "./entries.ts";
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

/** The text of each note that the remote has. No local ref is made, since that would mean that its commit was pushed from this repository. */
export async function fetchNotes(git: Git, remote: string): Promise<string[]> {
  const listing = await git.text(["ls-remote", "--", remote, `${NOTES}/*`]);
  const notes = [...listing.matchAll(/^(\w+)\t(\S+\/(\w+))$/gm)];
  if (notes.length === 0) return [];
  const options = ["--quiet", "--stdin", "--no-tags", "--no-write-fetch-head", "--refmap=", "--recurse-submodules=no"];
  await git.run(["fetch", ...options, "--", remote], { input: notes.map(([, , ref]) => `${ref}\n`).join("") });
  const texts = await readBlobs(
    git,
    notes.map(([, note, , commit]) => `${note}:${commit}`),
  );
  return texts.flatMap((text) => text?.toString() ?? []);
}

/** The pre-push hook calls this, so it skips hooks. It keeps the terminal, where Git may ask for a password. */
export async function pushNotes({ root, env }: Git, remote: string, refs: string[]): Promise<void> {
  const options = ["--quiet", "--force", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
  const child = spawn("git", ["push", ...options, "--", remote, ...refs], { cwd: root, env, stdio: ["ignore", 2, 2] });
  const [code] = await once(child, "close");
  if (code !== 0) throw new GitError(`Could not push the proof's record to ${remote}.`);
}
