// What npm runs as `prepare`, and the plugin on its first start: builds, after installing what the build needs.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules/esbuild")) {
  // To prepare a Git URL, npm 10 and 11 run `npm install` in a temporary clone, and pass --global on to it. That installs
  // nothing in the clone. Unless told otherwise, it also leaves the command as a link to the clone, which is then deleted.
  const { _PACOTE_NO_PREPARE_: isFromGit, npm_config_global: isGlobal, npm_config_install_links: copies } = process.env;
  if (isFromGit && isGlobal && !copies) {
    console.error("To install Stepgate globally from a Git URL, give npm the option --install-links.");
    process.exit(1);
  }
  // `npm ci` would delete what is there, such as a compiled SQLite. Only a global install may have --allow-scripts.
  const options = "--no-save --no-global --include=dev --include=optional --ignore-scripts --no-audit --no-fund";
  execSync(`npm install ${options}`, {
    stdio: "inherit",
    env: { ...process.env, npm_config_allow_scripts: undefined },
  });
}
await import("./build.js");
