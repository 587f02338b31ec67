// Which `stepgate` commands an agent may run. The hook, the rules that init writes and the command line all ask here.

export const WHOSE_COMMAND: Record<string, "person" | "trusted" | "anyone"> = {
  // They decide about a run.
  approve: "person",
  reject: "person",
  waive: "person",
  answer: "person",
  retry: "person",
  budget: "person",
  rewind: "person",
  restore: "person",
  cancel: "person",
  // They destroy records, or add some that Stepgate did not witness.
  delete: "person",
  prune: "person",
  import: "person",
  "memory import": "person",
  // They start work, and ask for no trust.
  run: "person",
  resume: "person",
  worker: "person",
  revise: "person",
  // They move the user's branches, or publish.
  land: "person",
  pr: "person",
  // They change what holds an agent, or open a dashboard on their own terms.
  trust: "person",
  init: "person",
  token: "person",
  serve: "person",
  viewer: "person",
  demo: "person",

  // It runs the project's `setup` and `test`, so it is a person's until those are trusted.
  tests: "trusted",
  // They run only the checks of a run, or trusted ones, in a clean checkout.
  proof: "anyone",
  "pre-push": "anyone",

  // They only read.
  workflows: "anyone",
  validate: "anyone",
  runs: "anyone",
  show: "anyone",
  stats: "anyone",
  diff: "anyone",
  export: "anyone",
  doctor: "anyone",
  "memory search": "anyone",
  "memory export": "anyone",
  // A failed attempt tells the agent to run it.
  "put-back": "anyone",
  // An agent's client runs them.
  mcp: "anyone",
  hook: "anyone",
};

/** Each as its words. A command's subcommands go with it. */
export const PERSON_COMMANDS: string[][] = Object.keys(WHOSE_COMMAND)
  .filter((name) => WHOSE_COMMAND[name] === "person")
  .map((name) => name.split(" "));

export const FOR_A_PERSON = "This command is for a person. Ask the user to run it.";

/** The name of the person's command that these arguments of `stepgate` run, if they do. */
export function personCommandIn(args: string[]): string | undefined {
  const words = args.filter((word) => word !== "--");
  return PERSON_COMMANDS.find((command) => command.every((word, at) => word === words[at]))?.join(" ");
}

/** With `--tests`, doctor runs the same commands as `tests`. */
export function needsTrustIn(args: string[]): boolean {
  const name = args.find((word) => word !== "--") ?? "";
  return WHOSE_COMMAND[name] === "trusted" || (name === "doctor" && args.includes("--tests"));
}
