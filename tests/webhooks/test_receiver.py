"""A receiver that verifies with the Standard Webhooks library. Run it with scripts/test-webhooks."""

import base64
import json
import os
import queue
import re
import subprocess
import tempfile
import threading
import unittest
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import Request, urlopen

from standardwebhooks import Webhook, WebhookVerificationError

ERRAND = os.environ["ERRAND_BIN"]
SECRET, OTHER_SECRET = ("whsec_" + base64.b64encode(letter * 32).decode() for letter in (b"a", b"b"))
SCOPES = ["runs:start", "definitions:write", "settings:write", "runs:read", "people:read", "inbox:read"]
DEFINITIONS = f"""
{{kind: provider, name: mock, type: openai-compatible, base_url: 'STAND_IN/v1'}}
---
{{kind: agent, name: a, model: mock/m, instructions: Help., limits: {{daily_runs: 1}}}}
---
{{kind: event_stream, name: w, url: 'STAND_IN/events', secret: '{SECRET}', payloads: true}}
"""
RULES = f"{{kind: alert_rules, name: default, url: 'STAND_IN/alerts', secret: '{SECRET}'"


class StandIn(BaseHTTPRequestHandler):
    """A model, and a receiver that holds its answer for as long as the server's gate is shut."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        if not self.path.startswith("/v1"):
            self.server.received.put((body, dict(self.headers)))
            self.server.gate.wait()
        answer = {"choices": [{"message": {"content": "Até já ☃"}, "finish_reason": "stop"}]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


class Receiver(unittest.TestCase):
    def setUp(self):
        self.stand_in = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), StandIn))
        self.stand_in.received, self.stand_in.gate = queue.Queue(), threading.Event()
        # A server that is killed hangs up.
        self.stand_in.handle_error = lambda *_: None
        self.stand_in.gate.set()
        threading.Thread(target=self.stand_in.serve_forever, daemon=True).start()
        self.addCleanup(self.stand_in.shutdown)
        self.addCleanup(self.stand_in.gate.set)
        self.host = f"127.0.0.1:{self.stand_in.server_port}"
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.environment = {"ERRAND_DB": f"{folder}/errand.db", "ERRAND_ALLOW_HOSTS": self.host}
        command = [ERRAND, "keys", "create", "test", *(f"--scope={scope}" for scope in SCOPES)]
        self.key = subprocess.check_output(command, env=self.environment, text=True)
        self.serve()
        self.apply(DEFINITIONS)

    def serve(self):
        command = [ERRAND, "serve", "--listen", "127.0.0.1:0"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.server = self.enterContext(subprocess.Popen(command, env=self.environment, text=True, **pipes))
        self.addCleanup(self.server.kill)
        self.url = re.search(r"http://[\d.:]+", self.server.stdout.readline())[0]

    def post(self, path, body):
        headers = {"Authorization": f"Bearer {self.key.strip()}", "Content-Type": "application/json"}
        with urlopen(Request(f"{self.url}/api/v1{path}", json.dumps(body).encode(), headers)) as answer:
            return json.load(answer)

    def apply(self, yaml):
        self.post("/definitions/apply", {"yaml": yaml.replace("STAND_IN", f"http://{self.host}")})

    def verified(self):
        body, headers = self.stand_in.received.get(timeout=60)
        for secret, text in [(OTHER_SECRET, body), (SECRET, body + b" ")]:
            self.assertRaises(WebhookVerificationError, Webhook(secret).verify, text, headers)
        return Webhook(SECRET).verify(body, headers), headers["webhook-id"]

    def test_a_batch_that_a_kill_cuts_off_comes_again_under_the_same_ids(self):
        self.stand_in.gate.clear()
        run = self.post("/agents/a/invoke", {"input": {"text": "Olá"}})
        first = self.verified()
        self.server.kill()
        self.server.wait()
        self.stand_in.gate.set()
        self.serve()
        self.assertEqual(self.verified(), first)
        [event] = first[0]["events"]
        self.assertEqual(
            (event["id"], event["payload"]["output"]), (f"run.succeeded:{run['id']}", "Até já ☃")
        )

    def test_alerts_and_tests_are_signed(self):
        self.assertIsNone(self.post("/event-streams/w/test", {})["error"])
        self.assertEqual(self.verified()[0]["events"][0]["type"], "test")
        self.apply(RULES + ", muted: [daily_limit_reached]}")
        self.assertIsNone(self.post("/alerts/test", {})["error"])
        self.assertEqual(self.verified()[0]["type"], "test")
        self.post("/agents/a/invoke", {"input": {"text": "Olá"}})
        self.assertEqual(self.verified()[0]["stream"], "w")
        self.apply(RULES + "}")
        self.assertRegex(self.verified()[0]["text"], "^Alert: The agent a has reached its daily limit")


if __name__ == "__main__":
    unittest.main()
