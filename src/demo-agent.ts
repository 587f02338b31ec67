// The agent that `stepgate demo` has the server start.
import { actOutStep } from "./cli/demo/agent.ts";

await actOutStep(process.env);
