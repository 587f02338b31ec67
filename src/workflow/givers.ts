// Who gives the names of a project: its stepgate.yaml, and then the kind of project that it is.
import { dirname, join, relative } from "node:path";
import { didYouMean, listNames, quote } from "../base/text.ts";
import { isSameRepository } from "../git/repository.ts";
import { messageOf } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { ordinaryNames } from "./ordinary-projects.ts";
import { UnboundName } from "./problems.ts";
import { findProjectFile, type Names, PROJECT_FILE, type Project, readProjectFile } from "./project-file.ts";
import { foldersUp, projectTop } from "./project-folders.ts";

const EXAMPLE_FILES: Record<string, string> = { "test-setup": '["Makefile"]', code: '["src/**"]' };

/** Names, and the folder that they belong to. */
export interface Giver extends Names, Partial<Omit<Project, keyof Names>> {
  folder: string;
  /** The kinds of project that its names were guessed for. Absent if the project wrote them. */
  kinds?: string[];
  /** Its `test` names a script that is still to be written. */
  lacksTests?: boolean;
  /** The subprojects whose tests a guess of `test` would leave out. */
  leftOut?: string[];
}

/** The nearest ordinary project among these folders. */
export function ordinaryProject(candidates: string[], home: string): Giver | undefined {
  for (const folder of candidates) {
    const names = ordinaryNames(foldersUp(folder, home));
    if (names) return { ...names, folder };
  }
  return undefined;
}

/** What `test` would be with no stepgate.yaml. */
export function guessedTest({ cwd, home }: Settings): string | undefined {
  const project = ordinaryProject(foldersUp(cwd, home), home);
  return project?.lacksTests ? undefined : project?.commands.test;
}

/** In order of precedence. Their folders are in the run's worktree, which may not be the server's. */
export async function giversFor(cwd: string, settings: Settings): Promise<Giver[]> {
  const { home } = settings;
  const file = findProjectFile(settings);
  const names = file && (await readProjectFile(file).catch((error) => rethrowFor(file, error)));
  const [own, other] = [projectTop(settings.cwd, home), projectTop(cwd, home)];
  const isElsewhere = own && other && isSameRepository(own, other);
  const written = names
    ? [{ ...names, folder: isElsewhere ? join(other, relative(own, dirname(file))) : dirname(file) }]
    : [];
  const ordinary = ordinaryProject(
    [...written.map(({ folder }) => folder), ...foldersUp(cwd, home), settings.cwd],
    home,
  );
  // In a project of no known kind, only its own file says how the tests are run.
  const fallback = written.map(({ folder }) => ({ folder, commands: {}, files: { "test-setup": [PROJECT_FILE] } }));
  return [...written, ...(ordinary ? [ordinary] : fallback)];
}

function rethrowFor(file: string, error: unknown): never {
  throw new UnboundName(`${file} does not load:\n${messageOf(error)}`);
}

/** `subject` is what needs the names. */
export function unbound(subject: string, advice: Iterable<string>, settings: Settings): UnboundName {
  const file = findProjectFile(settings) ?? join(projectTop(settings.cwd, settings.home) ?? settings.cwd, PROJECT_FILE);
  return new UnboundName(
    [`${subject} uses names that this project does not give. Write them in ${file}.`, ...advice].join("\n"),
  );
}

export function adviceOn(kind: keyof Names, name: string, givers: Giver[]): string {
  const known = givers.flatMap((giver) => Object.keys(giver[kind]));
  const example = kind === "commands" ? `make ${name}` : (EXAMPLE_FILES[name] ?? `["${name}/**"]`);
  const leftOut = kind === "commands" && name === "test" ? givers.flatMap((giver) => giver.leftOut ?? []) : [];
  const why = leftOut.length > 0 ? ` It must also run the tests in ${listNames(leftOut)}.` : "";
  return `For ${quote(name)}, something like \`${kind}: { ${name}: ${example} }\`.${why}${didYouMean(name, known)}`;
}
