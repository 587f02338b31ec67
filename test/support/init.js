import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder, scratchProject, writeFiles } from "./scratch.js";
import { dist, stepgate } from "./server.js";

/** A scratch project whose home folder holds these files. */
export function homeWith(files, options) {
  const project = scratchProject(options);
  writeFiles(project.home, files);
  const text = (file) => readFileSync(join(project.home, file), "utf8");
  return {
    ...project,
    text,
    json: (file) => JSON.parse(text(file)),
    init: (client, ...more) => stepgate(project, "init", "--client", client, ...more),
    files: () => filesIn(project.home),
  };
}

export function filesIn(folder) {
  return Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .filter((file) => statSync(join(folder, file)).isFile())
      .map((file) => [file.replaceAll("\\", "/"), readFileSync(join(folder, file), "utf8")]),
  );
}

/** A folder for PATH that has the `stepgate` command. */
export function commandFolder() {
  const folder = scratchFolder({ stepgate: `#!/bin/sh\nexec '${process.execPath}' '${dist("cli.js")}' "$@"\n` });
  chmodSync(join(folder, "stepgate"), 0o755);
  return folder;
}

/** What `npm install` does for a dependency on this checkout. */
export function installIn(project) {
  mkdirSync(join(project, "node_modules"));
  symlinkSync(dist(".."), join(project, "node_modules", "stepgate"), "junction");
}
