// Where programs on Linux keep what a check must not read, and what it may write.
import { delimiter, isAbsolute, join } from "node:path";
import { readableNamesIn } from "./inventory.ts";

export const TOOL_HOMES = [
  "RUSTUP_HOME",
  "CARGO_HOME",
  "GOROOT",
  "JAVA_HOME",
  "PYENV_ROOT",
  "NVM_DIR",
  "VOLTA_HOME",
  "DOTNET_ROOT",
];

const PRIVATE = `.workflows .workflow-runs .codex .gemini .cursor .copilot .ssh .gnupg .aws .azure .kube .docker .oci
  .netrc .git-credentials .git-credential-cache .pgpass .vault-token .terraform.d .password-store .pypirc .Xauthority
  .bash_history .zsh_history .mozilla .local/share/keyrings .local/share/opencode .cache/git/credential
  .my.cnf .s3cfg .boto .pki .thunderbird .cache/huggingface/token`;
/** The secrets of the environment are often set in these. */
const SHELL_FILES = ".profile .bashrc .bash_profile .zshrc .zshenv .zprofile .env .envrc";
const PRIVATE_CONFIG = `gcloud gh hub glab-cli git/credentials github-copilot Claude claude opencode google-chrome chromium
  op rclone sops fish environment.d`;
const PRIVATE_VARIABLES = `CLAUDE_CONFIG_DIR CODEX_HOME GNUPGHOME SSH_AUTH_SOCK XDG_RUNTIME_DIR AWS_SHARED_CREDENTIALS_FILE
  AWS_CONFIG_FILE AWS_WEB_IDENTITY_TOKEN_FILE CLOUDSDK_CONFIG GOOGLE_APPLICATION_CREDENTIALS AZURE_CONFIG_DIR KUBECONFIG
  DOCKER_CONFIG GH_CONFIG_DIR NETRC`;

export interface Cache {
  path: string;
  /** The program that uses it. */
  program: string;
  /** The tool cannot run tests without writing it. The others hold downloads. */
  isForBuilds: boolean;
}

export function privatePlacesIn(home: string, env: NodeJS.ProcessEnv): string[] {
  const configs = [join(home, ".config"), env.XDG_CONFIG_HOME ?? ""];
  return [
    ...under(home, PRIVATE),
    ...under(home, SHELL_FILES),
    ...readableNamesIn(home, "").flatMap((name) => (name.startsWith(".claude") ? join(home, name) : [])),
    ...configs.flatMap((folder) => under(folder, PRIVATE_CONFIG)),
    ...PRIVATE_VARIABLES.split(/\s+/).flatMap((name) => env[name]?.split(delimiter) ?? []),
  ].filter((path) => isAbsolute(path));
}

/** A set-up needs these to install private packages. */
export function registryTokensIn(home: string, env: NodeJS.ProcessEnv): string[] {
  return [
    ...under(home, ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .gem/credentials .bundle/config .composer/auth.json .pip"),
    ...under(env.XDG_CONFIG_HOME || join(home, ".config"), "pip pnpm/rc pypoetry/auth.toml composer/auth.json"),
    ...under(env.CARGO_HOME || join(home, ".cargo"), "credentials credentials.toml"),
    env.NPM_CONFIG_USERCONFIG ?? env.npm_config_userconfig ?? "",
  ].filter((path) => isAbsolute(path));
}

/** Never a tool's whole home, which has its programs and its settings. */
export function cachesIn(home: string, env: NodeJS.ProcessEnv): Cache[] {
  const cache = env.XDG_CACHE_HOME || join(home, ".cache");
  const data = env.XDG_DATA_HOME || join(home, ".local/share");
  const gradle = env.GRADLE_USER_HOME || join(home, ".gradle");
  const downloads = {
    npm: under(env.npm_config_cache || env.NPM_CONFIG_CACHE || join(home, ".npm"), "_cacache"),
    node: under(cache, "node-gyp node/corepack"),
    pnpm: [join(env.PNPM_HOME || join(data, "pnpm"), "store"), join(cache, "pnpm")],
    yarn: [env.YARN_CACHE_FOLDER || join(cache, "yarn"), ...under(home, ".yarn/berry")],
    bun: under(home, ".bun/install/cache"),
    deno: [env.DENO_DIR || join(cache, "deno")],
    python3: [env.PIP_CACHE_DIR || join(cache, "pip")],
    poetry: under(cache, "pypoetry/cache pypoetry/artifacts"),
    cargo: under(env.CARGO_HOME || join(home, ".cargo"), "registry git"),
    go: [env.GOMODCACHE ?? "", ...under(env.GOPATH?.split(delimiter)[0] || join(home, "go"), "pkg/mod pkg/sumdb")],
    java: [...under(home, ".m2/repository .m2/wrapper"), join(gradle, "jdks")],
    bundle: under(home, ".cache/bundle .bundle/cache"),
    composer: [env.COMPOSER_CACHE_DIR || join(cache, "composer")],
    dotnet: [env.NUGET_PACKAGES || join(home, ".nuget/packages"), join(data, "NuGet")],
  };
  const builds = {
    go: [env.GOCACHE || join(cache, "go-build")],
    uv: [env.UV_CACHE_DIR || join(cache, "uv")],
    ccache: [env.CCACHE_DIR || join(cache, "ccache")],
    java: under(gradle, "caches wrapper daemon native notifications workers .tmp"),
  };
  return [downloads, builds].flatMap((table) =>
    Object.entries(table).flatMap(([program, paths]) =>
      paths.filter((path) => isAbsolute(path)).map((path) => ({ path, program, isForBuilds: table === builds })),
    ),
  );
}

/** Folders where a program must add a file to start. The sandbox throws such files away. */
export function startUpFoldersIn(home: string, env: NodeJS.ProcessEnv): Omit<Cache, "isForBuilds">[] {
  return under(env.DOTNET_CLI_HOME || home, ".dotnet .nuget").map((path) => ({ path, program: "dotnet" }));
}

function under(folder: string, names: string): string[] {
  return names.split(/\s+/).map((name) => join(folder, name));
}
