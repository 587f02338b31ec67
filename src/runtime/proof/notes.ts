// What of a proof leaves this machine.
import { workFolderOf } from "../../checks/folders.ts";
import type { Git } from "../../git/git.ts";
import { noteRefOf, writeNote } from "../../git/notes.ts";
import type { Settings } from "../../support/settings.ts";
import { type Hidden, type Proof, recordsOf } from "../../view/proof.ts";

/**
 * Gives the note's ref. Push it by force, since another clone may have made a note too. An exempt change has no record,
 * and so no note.
 */
export async function attachRecord(git: Git, proof: Proof, settings: Settings): Promise<string | undefined> {
  if (proof.gaps.length > 0) throw new Error(`${proof.commit} is not proved, so it has no record.`);
  const records = recordsOf(proof, hiddenAt(settings, git.root));
  if (records.length === 0) return undefined;
  await writeNote(git, proof.commit, records.join("\n"));
  return noteRefOf(proof.commit);
}

export function hiddenAt(settings: Settings, ...folders: string[]): Hidden {
  return { folders: [...folders, settings.home, workFolderOf(settings)], secrets: settings.secrets.withCredentials() };
}
