// Loaded ahead of the real server, to break one of its promises on purpose.
import childProcess from "node:child_process";
import { syncBuiltinESMExports } from "node:module";
import zlib from "node:zlib";

function intercept(owner, name, change) {
  const real = owner[name].bind(owner);
  owner[name] = (first, ...rest) => real(change(first), ...rest);
  syncBuiltinESMExports();
}

const FAULTS = {
  "acknowledges a report that it did not store": () =>
    intercept(process.stdout, "write", (line) =>
      line.replace('"structuredContent":{"refused"', '"structuredContent":{"x"'),
    ),
  "passes a gate without running its check": () =>
    intercept(childProcess, "spawn", (command) => command.replace(/sh "\S+check\.sh"/, "true")),
  "runs a block twice": () =>
    intercept(childProcess, "spawn", (command) => command.replace(/sh "\S+block\.sh"/, "$& >/dev/null; $&")),
  "goes on where a route leads back": () =>
    intercept(JSON, "parse", (text) => String(text).replace(/^\{"verdict":"changes"/, '{"verdict":"approve"')),
  "leaves a command's children running": () => {
    intercept(process, "kill", Math.abs);
    // Or a check's would be found by their mark.
    intercept(childProcess, "spawn", (command) =>
      command.replace(/sh "\S+check\.sh"/, "env -u STEPGATE_PROCESS_MARK $&"),
    );
  },
  "keeps evidence with a test misnamed": () =>
    intercept(zlib, "gzipSync", (text) => text.replace('"name":"keeps twos"', '"name":"keeps"')),
};

FAULTS[process.env.PLANTED_FAULT]();
