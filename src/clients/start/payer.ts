// Who pays for an agent. With no person there, a client takes a key from its environment over a subscription, unasked.
import type { Profile } from "../../engine/agents.ts";
import type { RunCommand } from "../../process/command.ts";

const ANSWER_MS = 20_000;

/** What the file of a client knows of its accounts. */
export interface Account {
  /** The client's name, for a person. */
  who: string;
  /** The variable that it prefers to a subscription. */
  key: string;
  /** `env` has no key. `ask` runs the client, and gives all that it printed. */
  billingOf(place: Place, ask: (args: string[], env: NodeJS.ProcessEnv) => Promise<string>): Promise<Billing>;
}

/** Where the client is to be started. */
export interface Place {
  profile: Profile;
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** How a client pays when it has no key. It is empty if the client has no account, or cannot say. */
export interface Billing {
  payer?: string;
  isSubscription?: boolean;
  /** It pays so even when it has the key. */
  outranksKey?: boolean;
  /** The host that it calls in place of its maker's. A key is then meant for that host, and a sign-in is not. */
  gateway?: string;
}

export interface Payment {
  env: NodeJS.ProcessEnv;
  /** For a person. */
  notice?: string;
}

export async function paymentFor(
  program: string,
  account: Account,
  place: Place,
  { runCommand, signal }: { runCommand: RunCommand; signal: AbortSignal },
): Promise<Payment> {
  const { profile, cwd } = place;
  const { [account.key]: key, ...withoutKey } = place.env;
  const ask = async (args: string[], env: NodeJS.ProcessEnv): Promise<string> => {
    let printed = "";
    const onOutput = (chunk: string): void => {
      printed += chunk;
    };
    await runCommand([program, ...args], { cwd, env, signal, timeoutMs: ANSWER_MS, endChildren: true, onOutput });
    return printed;
  };
  // A failure here, such as a missing program, is reported when the agent is started.
  const billing = await account.billingOf({ ...place, env: withoutKey }, ask).catch((): Billing => ({}));
  const { usesKey, notice } = choose(account, billing, Boolean(key), profile.pays);
  return { env: usesKey ? place.env : withoutKey, notice };
}

function choose(
  { who, key }: Account,
  { payer, isSubscription, outranksKey, gateway }: Billing,
  hasKey: boolean,
  pays: Profile["pays"],
): { usesKey: boolean; notice?: string } {
  const usesKey = hasKey && (pays ? pays === "api_key" : !isSubscription || gateway !== undefined);
  const paying = usesKey && !outranksKey ? key : payer;
  const way = gateway ? `, through ${gateway}` : paying === key ? ", at API prices" : "";
  const unused = hasKey && !usesKey && !pays ? ` To use ${key}, give its profile "pays: api_key".` : "";
  const missing = pays === "api_key" && !hasKey ? ` Its profile asks for ${key}, which is not set.` : "";
  return { usesKey, notice: paying && `${who} is paid for by ${paying}${way}.${unused}${missing}` };
}
