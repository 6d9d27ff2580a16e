// The standard job on Restate: node peer.mjs BASE_URL RULES. In the working folder, it reads in.jsonl
// and writes out.jsonl and cost.json.
//
// Each row is one invocation, with `ctx.run` around the model call: the journal entry is the log, and
// the invocation's output is the result. Rows are submitted in batches, through a parent handler.
import assert from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import http2 from "node:http2";
import { networkInterfaces } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { z } from "zod";

const IN_FLIGHT = 500;
const BATCH = 50;
const PARTITIONS = 2;
// The network namespace is ours alone, so these ports are free.
const HOST = "127.0.0.1";
const [INGRESS, ADMIN, NODE, SERVICE] = [18180, 18181, 18182, 18183];

const addresses = Object.values(networkInterfaces()).flat();
assert(addresses.every((address) => address.internal), "run this through scripts/bench, which isolates it");

// The SDK reads this as it loads.
process.env.RESTATE_LOGGING = "ERROR";
const restate = await import("@restatedev/restate-sdk");
const clients = await import("@restatedev/restate-sdk-clients");

const [baseURL, rules] = process.argv.slice(2);
const model = new OpenAI({ baseURL, apiKey: "mock", maxRetries: 0 });
const Answer = z.strictObject({
  subject: z.string(),
  segment: z.enum(["new", "loyal", "lapsed"]),
  score: z.number(),
});
const format = { ...zodResponseFormat(Answer, "Answer") };

async function ask(row) {
  const prompt = `${rules}Customer: ${row.name} from ${row.city}, ${row.orders} orders.`;
  const reply = await model.chat.completions.create({
    model: "mock",
    messages: [{ role: "user", content: prompt }],
    response_format: format,
  });
  const output = Answer.parse(JSON.parse(reply.choices[0].message.content));
  return { prompt, output, tokens: reply.usage.total_tokens };
}

const agent = restate.service({
  name: "agent",
  handlers: {
    enrich: async (ctx, row) => (await ctx.run("llm", () => ask(row))).output,
    batch: (ctx, rows) => restate.RestatePromise.all(rows.map((row) => ctx.serviceClient(agent).enrich(row))),
  },
});

function startServer() {
  const listen = (port) => `bind-address = "${HOST}:${port}"\nadvertised-address = "http://${HOST}:${port}"`;
  const config = `
base-dir = "data"
node-name = "peer"
listen-mode = "tcp"
bind-ip = "${HOST}"
advertised-host = "${HOST}"
${listen(NODE)}
disable-telemetry = true
disable-prometheus = true
log-filter = "error,octocrab=off"
default-num-partitions = ${PARTITIONS}
[admin]
${listen(ADMIN)}
disable-web-ui = true
[ingress]
${listen(INGRESS)}
`;
  writeFileSync("config.toml", config);
  const binary = `node_modules/@restatedev/restate-server-linux-${process.arch}/bin/restate-server`;
  return spawn(fileURLToPath(new URL(binary, import.meta.url)), ["--no-logo", "-c", "config.toml"], {
    stdio: ["ignore", "ignore", "inherit"],
    env: { ...process.env, DO_NOT_TRACK: "1" },
  });
}

async function deploy(server) {
  const handler = restate.createEndpointHandler({ services: [agent] });
  http2.createServer({ maxSessionMemory: 256 }, handler).listen(SERVICE, HOST);
  for (let tries = 0; ; tries++) {
    const reply = await fetch(`http://${HOST}:${ADMIN}/deployments`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ uri: `http://${HOST}:${SERVICE}` }),
    }).catch(() => null);
    if (reply?.ok) break;
    assert(tries < 100 && server.exitCode === null, "restate-server did not start");
    await sleep(200);
  }
  await sleep(3000); // The partitions elect their leaders.
}

async function enrich(rows) {
  const ingress = clients.connect({ url: `http://${HOST}:${INGRESS}` }).serviceClient(agent);
  const batches = [];
  let next = 0;
  async function submit() {
    while (next * BATCH < rows.length) {
      const number = next++;
      const options = clients.rpc.opts({ idempotencyKey: `batch-${number}` });
      batches[number] = await ingress.batch(rows.slice(number * BATCH, (number + 1) * BATCH), options);
    }
  }
  await Promise.all(Array.from({ length: IN_FLIGHT / BATCH }, submit));
  return batches.flat();
}

function peakBytes(pid) {
  return 1024 * Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmHWM:\s*(\d+)/)[1]);
}

const rows = readFileSync("in.jsonl", "utf8").trimEnd().split("\n").map((line) => JSON.parse(line));
const server = startServer();
const exited = once(server, "exit");
process.on("SIGTERM", () => {
  server.kill("SIGKILL");
  exited.then(() => process.exit(1));
});
try {
  await deploy(server);
  const start = performance.now();
  const outputs = await enrich(rows);
  const seconds = (performance.now() - start) / 1000;
  const peak_bytes = peakBytes(server.pid) + peakBytes(process.pid);
  writeFileSync("cost.json", JSON.stringify({ seconds, peak_bytes }));
  writeFileSync("out.jsonl", outputs.map((output) => `${JSON.stringify(output)}\n`).join(""));
} finally {
  server.kill("SIGKILL"); // Its data is scratch.
  await exited;
}
process.exit(0);
