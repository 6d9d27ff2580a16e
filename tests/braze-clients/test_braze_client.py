"""PyPI's braze-client, given only Errand's address and key. scripts/test-braze runs this."""

import asyncio
import os
import unittest

# The client pins tenacity 5, whose unused async half names a decorator that Python 3.11 removed.
vars(asyncio).setdefault("coroutine", lambda function: function)

from braze.client import BrazeClient, BrazeClientError  # noqa: E402

URL, KEY = os.environ["ERRAND_URL"], os.environ["ERRAND_KEY"]
TIME = "2024-01-31T09:00:00+00:00"


class Client(unittest.TestCase):
    def test_a_person_is_tracked_exported_and_deleted_with_the_key_in_either_place(self):
        for use_auth_header in (True, False):
            client = BrazeClient(KEY, api_url=URL, use_auth_header=use_auth_header)
            tracked = client.user_track(
                attributes=[{"external_id": "py-1", "email": "py@example.com", "visits": {"inc": 2}}],
                events=[{"external_id": "py-1", "name": "seen", "time": TIME}],
            )
            self.assertEqual((tracked["success"], tracked["events_processed"]), (True, 1))
            fields = ["external_id", "custom_attributes"]
            self.assertEqual(
                client.user_export(email="py@example.com", fields_to_export=fields)["users"],
                [{"external_id": "py-1", "custom_attributes": {"visits": 2}}],
            )
            self.assertEqual(client.user_delete(["py-1"])["deleted"], 1)
            self.assertEqual(client.user_export(external_ids=["py-1"])["invalid_user_ids"], ["py-1"])

    def test_a_partial_fault_is_no_success_and_a_fatal_one_raises(self):
        partial = BrazeClient(KEY, api_url=URL).user_track(attributes=[{"first_name": "Nobody"}])
        self.assertEqual((partial["success"], partial["errors"][0]["input_array"]), (False, "attributes"))
        with self.assertRaisesRegex(BrazeClientError, "API key"):
            BrazeClient("wrong", api_url=URL).user_delete(["py-1"])


if __name__ == "__main__":
    unittest.main()
