"""The official MCP SDK as Errand's client and as its server. Run it with scripts/test-mcp."""

import json
import logging
import os
import re
import subprocess
import sys
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

ERRAND = os.environ["ERRAND_BIN"]
SHOP = [sys.executable, str(Path(__file__).with_name("shop.py"))]
DEFINITIONS = """
{kind: provider, name: mock, type: openai-compatible, base_url: 'http://127.0.0.1:MODEL_PORT/v1'}
---
{kind: tool, name: far, type: mcp, url: 'http://127.0.0.1:SHOP_PORT/mcp', only: [stock]}
---
{kind: tool, name: near, type: mcp, server: shop}
---
{kind: agent, name: clerk, model: mock/m, instructions: Help., tools: [far, near]}
---
{kind: agent, name: judge, description: Judges a review., model: mock/m, instructions: Judge.,
 inputs: {text: required}, output: {fields: {glad: boolean}}}
"""


class Model(BaseHTTPRequestHandler):
    """As clerk, calls the tool that its input names, and answers with the result."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        last = request["messages"][-1]
        if last["role"] == "tool":
            message = {"content": last["content"]}
        elif "tools" in request:
            name, _, sku = last["content"].removeprefix("objective: ").partition(" ")
            function = {"name": name, "arguments": json.dumps({"sku": sku} if sku else {})}
            message = {"tool_calls": [{"id": "1", "type": "function", "function": function}]}
        else:
            message = {"content": '{"glad": true}'}
        ending = "tool_calls" if "tool_calls" in message else "stop"
        body = json.dumps({"choices": [{"message": message, "finish_reason": ending}]}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Sdk(unittest.IsolatedAsyncioTestCase):
    @classmethod
    def start(cls, *command, env=None):
        """Gives the first line that it prints."""
        process = cls.enterClassContext(subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True))
        cls.addClassCleanup(process.terminate)
        return process.stdout.readline().strip()

    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        model = cls.enterClassContext(ThreadingHTTPServer(("127.0.0.1", 0), Model))
        threading.Thread(target=model.serve_forever, daemon=True).start()
        cls.addClassCleanup(model.shutdown)
        port = cls.start(*SHOP, "http")

        shop = {"command": SHOP[0], "args": SHOP[1:], "env": {"SHOP_NAME": "sample"}}
        (folder / "servers.json").write_text(json.dumps({"mcpServers": {"shop": shop}}))
        (folder / "all.yaml").write_text(
            DEFINITIONS.replace("MODEL_PORT", str(model.server_port)).replace("SHOP_PORT", port)
        )
        cls.env = os.environ | {
            "ERRAND_DB": str(folder / "errand.db"),
            "ERRAND_SECRET_KEY": "ab" * 32,
            "ERRAND_ALLOW_HOSTS": f"127.0.0.1:{port}",
            "ERRAND_MCP_SERVERS": str(folder / "servers.json"),
        }
        subprocess.check_output([ERRAND, "apply", folder / "all.yaml"], env=cls.env)
        cls.key = subprocess.check_output([ERRAND, "keys", "create", "sdk"], env=cls.env, text=True).strip()
        printed = cls.start(ERRAND, "serve", "--listen", "127.0.0.1:0", env=cls.env)
        cls.url = re.search(r"http://[0-9.:]+", printed)[0] + "/api/v1/mcp"

    def over_stdio(self, mode="auto"):
        return Client(StdioServerParameters(command=ERRAND, args=["mcp"], env=self.env), mode=mode)

    async def over_http(self, mode="auto"):
        http = httpx2.AsyncClient(headers={"authorization": f"Bearer {self.key}"}, timeout=60)
        await self.enterAsyncContext(http)
        return Client(streamable_http_client(self.url, http_client=http), mode=mode)

    async def test_agents_are_tools_on_both_transports_in_both_handshakes(self):
        for mode in ["auto", "legacy"]:
            for client in [self.over_stdio(mode), await self.over_http(mode)]:
                async with client:
                    clerk, judge = (await client.list_tools()).tools
                    self.assertEqual((clerk.name, judge.description), ("clerk", "Judges a review."))
                    self.assertEqual(judge.input_schema["required"], ["text"])
                    self.assertEqual(judge.output_schema["required"], ["glad"])

                    judged = await client.call_tool("judge", {"text": "Lovely."})
                    self.assertEqual((judged.is_error, judged.structured_content), (False, {"glad": True}))
                    blank = await client.call_tool("judge", {})
                    self.assertTrue(blank.is_error)
                    self.assertIn("missing_input", blank.content[0].text)
                    with self.assertRaisesRegex(MCPError, "unknown agent"):
                        await client.call_tool("nobody", {})

    async def test_an_agent_uses_the_tools_of_servers_on_both_transports(self):
        async with await self.over_http() as client:

            async def clerk(objective):
                return (await client.call_tool("clerk", {"objective": objective})).content[0].text

            for server in ["far", "near"]:
                self.assertEqual(await clerk(f"{server}_stock MUG"), "7 left")
                self.assertRegex(await clerk(f"{server}_stock HAT"), "^Error: .*no such product: HAT")
            self.assertIn("there is no tool", await clerk("far_variables"))

            variables = await clerk("near_variables")
            self.assertIn("SHOP_NAME", variables)
            self.assertNotIn("ERRAND", variables)

            self.assertIn("effect_unknown", await clerk("near_crash"))
            self.assertEqual(await clerk("near_stock MUG"), "7 left")


if __name__ == "__main__":
    logging.getLogger("asyncio").setLevel(logging.ERROR)
    unittest.main()
