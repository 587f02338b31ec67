import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { createMcpServer } from "../../mcp/adapter.ts";
import { createToolbox, type ToolboxOptions } from "../../mcp/toolbox.ts";
import type { Channel, Listener, Source } from "./source.ts";

/** An SDK `McpServer` or `Server`, from whichever copy of the SDK. */
export interface SdkServer {
  connect(transport: Transport): Promise<void>;
}

/** Gives a server object its one transport, which is a function call in each direction. */
export async function connectInProcess(server: SdkServer, listener: Listener): Promise<Channel> {
  let isClosed = false;
  const transport: Transport = {
    start: async () => {},
    send: async (message, options) => listener.onMessage(message, options?.relatedRequestId),
    async close() {
      if (isClosed) return;
      isClosed = true;
      listener.onEnd("closed itself.");
      transport.onclose?.();
    },
  };
  await server.connect(transport);
  return { send: (message) => transport.onmessage?.(message), close: () => transport.close() };
}

export function toolboxSource(options: ToolboxOptions): Source {
  return {
    isChild: false,
    isOurs: true,
    async start(listener) {
      const toolbox = createToolbox(options);
      const channel = await connectInProcess(createMcpServer(toolbox), listener);
      return { send: channel.send, close: () => channel.close().finally(() => toolbox.close()) };
    },
  };
}
