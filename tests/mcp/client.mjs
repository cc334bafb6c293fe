// The official TypeScript client makes a few calls, and prints what it saw.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [mode, url, ledger, server, ...args] = process.argv.slice(2);
const asked = [];
const client = new Client(
  { name: "test", version: "1" },
  { capabilities: { elicitation: {} }, versionNegotiation: { mode } },
);
client.setRequestHandler("elicitation/create", ({ params }) => {
  asked.push(params.message);
  return { action: "accept", content: { allow: true } };
});
await client.connect(
  server.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(server), {
        requestInit: { headers: { Authorization: "Bearer token" } },
      })
    : new StdioClientTransport({ command: server, args, env: process.env }),
);
const call = (name, args = {}) => client.callTool({ name, arguments: args });
const seen = {
  protocol: client.getNegotiatedProtocolVersion(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  page: (await call("goto", { url })).content[0].text,
  picture: (await call("screenshot")).content.at(-1).mimeType,
  sum: (await call("add", { a: 1, b: 2 })).structuredContent,
  wrong: (await call("add", { a: "one" })).isError,
  paid: await call("pay", { amount: 5, ledger }),
  asked,
};
await client.close();
console.log(JSON.stringify(seen));
