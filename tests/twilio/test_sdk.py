"""Webhooks signed by the official Twilio SDK, sent to a real server. Run it with scripts/test-twilio."""

import collections
import http.client
import itertools
import json
import os
import queue
import re
import subprocess
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from twilio.request_validator import RequestValidator

ERRAND = os.environ["ERRAND_BIN"]
PUBLIC = "https://errand.example"
ACCOUNT, TOKEN = "AC" + "0" * 32, "sample-auth-token"
SENDERS = {"sms": "+15005550006", "rcs": "rcs:shop", "whatsapp": "whatsapp:+15005550006"}
DEFINITIONS = """
{kind: provider, name: mock, type: openai-compatible, base_url: 'STAND_IN/v1'}
---
{kind: agent, name: concierge, model: mock/m, instructions: Help.}
""" + "".join(
    f"""---
{{kind: channel, name: {name}, type: twilio, account_sid: {ACCOUNT}, auth_token: {TOKEN}, from: '{sender}',
 base_url: 'STAND_IN', agent: concierge}}
"""
    for name, sender in SENDERS.items()
)

numbers = itertools.count(1)
# For each recipient, the forms that Twilio's API was sent.
outbox = collections.defaultdict(queue.Queue)
# The text of each request to the model.
prompts = []


class StandIn(BaseHTTPRequestHandler):
    """Twilio's API, and a model that repeats the last message."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if self.path == f"/2010-04-01/Accounts/{ACCOUNT}/Messages.json":
            form = dict(parse_qsl(body), sid=f"SM{next(numbers):032}")
            outbox[form["To"]].put(form)
            status, answer = 201, {"sid": form["sid"], "status": "queued"}
        else:
            prompts.append(body)
            message = {"content": f"You said: {json.loads(body)['messages'][-1]['content']}"}
            status, answer = 200, {"choices": [{"message": message, "finish_reason": "stop"}]}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


def sign(url, form, token=TOKEN):
    return RequestValidator(token).compute_signature(url, form)


class Sdk(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        stand_in = cls.enterClassContext(ThreadingHTTPServer(("127.0.0.1", 0), StandIn))
        threading.Thread(target=stand_in.serve_forever, daemon=True).start()
        cls.addClassCleanup(stand_in.shutdown)

        definitions = folder / "all.yaml"
        definitions.write_text(DEFINITIONS.replace("STAND_IN", f"http://127.0.0.1:{stand_in.server_port}"))
        env = os.environ | {"ERRAND_DB": str(folder / "errand.db"), "ERRAND_SECRET_KEY": "ab" * 32}
        subprocess.check_output([ERRAND, "apply", definitions], env=env)
        cls.key = subprocess.check_output([ERRAND, "keys", "create", "sdk"], env=env, text=True).strip()
        serve = [ERRAND, "serve", "--listen", "127.0.0.1:0", "--public-url", PUBLIC]
        server = cls.enterClassContext(subprocess.Popen(serve, env=env, stdout=subprocess.PIPE, text=True))
        cls.addClassCleanup(server.terminate)
        cls.address = re.search(r"http://([0-9.:]+)", server.stdout.readline())[1]

    def request(self, method, path, body, headers):
        with closing(http.client.HTTPConnection(self.address, timeout=60)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def post(self, url, form, signature):
        """As a proxy at the public address would pass it on. Gives the status."""
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        headers |= {"X-Twilio-Signature": signature} if signature else {}
        path = urlsplit(url)._replace(scheme="", netloc="").geturl()
        return self.request("POST", path, urlencode(form), headers)[0]

    def customer(self, channel="sms"):
        address = ("" if channel == "sms" else f"{channel}:") + f"+120255501{next(numbers):02}"
        outbox[address] = queue.Queue()
        return address

    def message(self, sender, text, channel="sms"):
        sid = f"SM1{next(numbers):031}"
        form = {"MessageSid": sid, "SmsSid": sid, "SmsStatus": "received", "AccountSid": ACCOUNT}
        form |= {"From": sender, "To": SENDERS[channel], "Body": text, "NumMedia": "0", "FromCity": ""}
        return f"{PUBLIC}/channels/{channel}", form

    def reply_to(self, sender, text, channel="sms"):
        """The next message that they are sent, which must answer this one."""
        url, form = self.message(sender, text, channel)
        self.assertEqual(self.post(url, form, sign(url, form)), 200)
        reply = outbox[sender].get(timeout=60)
        self.assertIn(f"You said: {text}", reply["Body"])
        return reply

    def test_a_signed_message_is_answered_on_each_network(self):
        for channel, sender in SENDERS.items():
            with self.subTest(channel):
                reply = self.reply_to(self.customer(channel), "Is 1+1=2 & the café 100% open? 🙂", channel)
                self.assertEqual(reply["From"], sender)

    def test_the_address_may_be_signed_with_its_port_and_a_query(self):
        for url in [f"{PUBLIC}:443/channels/sms", f"{PUBLIC}/channels/sms?shop=a%20b&n=1"]:
            sender = self.customer()
            _, form = self.message(sender, "Hello")
            self.assertEqual(self.post(url, form, sign(url, form)), 200)
            self.assertIn("You said: Hello", outbox[sender].get(timeout=60)["Body"])

    def test_an_altered_webhook_is_refused_and_leaves_no_trace(self):
        sender = self.customer()
        url, form = self.message(sender, "Refused")
        signature = sign(url, form)
        for name, altered in {
            "text": (url, form | {"Body": "Refused!"}, signature),
            "sender": (url, form | {"From": self.customer()}, signature),
            "field added": (url, form | {"OptOutType": "STOP"}, signature),
            "field removed": (url, {k: v for k, v in form.items() if k != "FromCity"}, signature),
            "query": (f"{url}?n=1", form, signature),
            "channel": (f"{PUBLIC}/channels/rcs", form, signature),
            "host": (url, form, sign(url.replace("errand.", "other."), form)),
            "token": (url, form, sign(url, form, "another-token")),
            "half a signature": (url, form, signature[:12]),
            "no signature": (url, form, None),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.post(*altered), 403)
        self.reply_to(sender, "Anyone there?")
        self.assertNotIn("Refused", "".join(prompts))

    def test_a_message_delivered_ten_times_at_once_gets_one_reply(self):
        sender, together = self.customer(), threading.Barrier(10)
        url, form = self.message(sender, "Tenfold")

        def deliver(_):
            together.wait()
            return self.post(url, form, sign(url, form))

        with ThreadPoolExecutor(10) as pool:
            self.assertEqual(list(pool.map(deliver, range(10))), [200] * 10)
        self.assertEqual(outbox[sender].get(timeout=60)["Body"].count("Tenfold"), 1)
        self.assertEqual(self.post(url, form, sign(url, form)), 200)
        # Turns go in order, so a second reply would come before this one's.
        self.reply_to(sender, "Thank you")
        self.assertEqual(sum("Tenfold" in prompt for prompt in prompts), 2)

    def test_a_signed_report_reaches_the_transcript(self):
        reply = self.reply_to(self.customer(), "Did this arrive?")
        url, form = reply["StatusCallback"], {"MessageSid": reply["sid"], "MessageStatus": "delivered"}
        self.assertEqual(self.post(url, form | {"MessageStatus": "failed"}, sign(url, form)), 403)
        self.assertEqual(self.post(url, form, sign(url, form)), 200)

        def get(path):
            return json.loads(self.request("GET", path, None, {"Authorization": f"Bearer {self.key}"})[1])

        chats = get("/api/v1/chats?view=all")["items"]
        lines = [line for chat in chats for line in get(f"/api/v1/chats/{chat['id']}")["lines"]]
        [line] = [line for line in lines if line["role"] == "agent" and "Did this arrive?" in line["text"]]
        self.assertEqual(line["delivery"]["state"], "delivered")


if __name__ == "__main__":
    unittest.main()
