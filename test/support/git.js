import { execFileSync } from "node:child_process";
import { writeFiles } from "./scratch.js";

const GIT_CONFIG = `[user]
name = test
email = test@example.com
[init]
defaultBranch = main
[protocol "file"]
allow = always
`;

/** Runs a shell script in the project, and gives what it prints. */
export const shellIn =
  ({ cwd, env }) =>
  (script) =>
    execFileSync("sh", ["-ec", script], { cwd, env, encoding: "utf8", stdio: "pipe" }).trimEnd();

export const giveGitIdentity = ({ home }) => writeFiles(home, { ".gitconfig": GIT_CONFIG });

/** Commits a scratch project's files, and then runs `setUp`. */
export function makeRepository(project, setUp = "") {
  giveGitIdentity(project);
  shellIn(project)(`git init -q; git add -A; git commit -q --allow-empty -m Begin; ${setUp}`);
}
