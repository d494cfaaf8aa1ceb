"""Events reach each receiver at least once, whatever the others do."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from dyetest.common.errors import ConfigError
from dyetest.harness.model.config import load_config
from dyetest.meter.notify.receivers import Webhook, receiver_at


class Hook(HTTPServer):
    """Holds its port for the whole test, and refuses connections until it is `up`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.address = f"127.0.0.1:{self.server_port}/s3cret"
        self.bodies, self.statuses = [], []
        self.refused_ids, self.retry_after, self.requests = set(), None, 0

    @contextmanager
    def up(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        try:
            yield
        finally:
            self.shutdown()

    def ids(self):
        return [event["event_id"] for body in self.bodies for event in body["events"]]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.requests += 1
        if self.server.refused_ids & {event["event_id"] for event in body.get("events", [])}:
            status = 422
        if status == 200:
            self.server.bodies.append(body)
        self.send_response(status)
        self.send_header("Location", "/login")
        if self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def hook(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Hook() as server:
        yield server


def logged(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_a_receiver_that_was_down_loses_nothing_and_blocks_nobody(landing, hook, monkeypatch, tmp_path):
    monkeypatch.setenv("HOOK", f"http://{hook.address}")
    hook_settings = """{to: "{{ env_var('HOOK') }}", samples: true}"""
    landing.configure(f"notify: {{hook: {hook_settings}, log: {{to: {tmp_path}/events.jsonl, samples: true}}}}")
    landing.add_events([1, 2])
    down = landing.run("notify")
    assert down.exit_code == 1 and "hook: FAILED. It can't be reached" in down.output
    assert "log: sent 2 events" in down.output
    assert "s3cret" not in down.output + str(landing.query("from main_dyetest.event_sent"))

    landing.add_events([3])
    with hook.up():
        assert landing.run("notify").exit_code == 0
        assert landing.run("notify").output == "hook: nothing new.\nlog: nothing new.\n"
    assert hook.ids() == ["e1", "e2", "e3"]
    assert logged(tmp_path / "events.jsonl") == hook.bodies[0]["events"]
    assert hook.bodies[0]["events"][0] == {
        **{"format": 1, "event_id": "e1", "kind": "anomaly", "check_name": "volume", "dataset": "meter_readings"},
        **{"action": "alert", "period": "2026-07", "group_value": "kuzey", "metric": "rows", "message": "too high"},
        **{"observed": 90, "expected_low": 35, "expected_high": 45.5, "score": None, "owner": "metering"},
        **{"recorded_at": "2026-08-01T00:00:01Z", "cause": None, "count": None, "examples": [], "resolves": None},
    }


@pytest.mark.parametrize("status", [503, 302])
def test_a_failure_halfway_goes_on_where_it_stopped(landing, hook, status):
    landing.add_events(range(150))
    hook.statuses = [200, status]
    with hook.up():
        first, second = (landing.run("notify", "--to", f"http://{hook.address}", "--json") for _ in range(2))
    assert [(one["sent"], one["waiting"]) for run in (first, second) for one in json.loads(run.output)] == [
        (100, 50),
        (50, 0),
    ]
    assert hook.ids() == [f"e{number}" for number in range(150)]


def test_people_get_one_digest_through_apprise(landing, hook):
    landing.add_events(range(300))
    down = landing.run("notify", "--to", f"json://{hook.address}")
    assert down.exit_code == 1 and "s3cret" not in down.output
    with hook.up():
        landing.run("notify", "--samples", "--to", f"json://{hook.address}")
    (body,) = hook.bodies
    assert body["title"] == "dyetest: 300 new events"
    assert body["message"].splitlines()[:2] == [
        "volume on meter_readings: 300 events, alert, owner metering",
        "- 2026-07, kuzey, too high, observed 90, expected from 35, up to 45.5 [e0]",
    ]
    assert body["message"].endswith("and 297 more")


@pytest.mark.parametrize(
    ("retry_after", "statuses", "pauses", "sent"),
    [
        ("7", [429, 503], [7, 7], 1),
        ("Wed, 21 Oct 2015 07:28:00 GMT", [429], [0], 1),
        ("soon", [429], [1], 1),
        ("3600", [429], [], 0),
        ("1", [429] * 9, [1, 1, 1], 0),
    ],
)
def test_a_webhook_that_asks_for_a_pause_gets_it(landing, hook, monkeypatch, retry_after, statuses, pauses, sent):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    landing.add_events([1])
    hook.statuses, hook.retry_after = list(statuses), retry_after
    with hook.up():
        result = landing.run("notify", "--to", f"http://{hook.address}")
    assert (slept, len(hook.ids()), result.exit_code) == (pauses, sent, 1 - sent)


@pytest.mark.parametrize("refused", [[3], range(130)])
def test_events_that_are_always_refused_block_no_later_one(landing, hook, refused):
    landing.add_events(range(150))
    hook.refused_ids = {f"e{number}" for number in refused}
    with hook.up():
        first = landing.run("notify", "--to", f"http://{hook.address}")
        assert first.exit_code == 1 and f"422. The first event that it refuses is e{refused[0]}." in first.output
        assert sorted(hook.ids()) == sorted(f"e{number}" for number in range(150) if number not in refused)
        assert hook.requests < 60
        hook.refused_ids = set()
        assert landing.run("notify", "--to", f"http://{hook.address}").exit_code == 0
    assert sorted(hook.ids()) == sorted(f"e{number}" for number in range(150))


@pytest.mark.parametrize(
    ("address", "service"),
    [
        (f"https://discord.com/api/webhooks/{'1' * 18}/{'a' * 64}", "Discord"),
        ("https://chat.googleapis.com/v1/spaces/AAA/messages?key=k&token=t", "Google Chat"),
        ("https://prod-1.westus.logic.azure.com:443/workflows/ab12/triggers/manual/paths/invoke?sig=s", "MSTeams"),
        (
            "https://a.b.environment.api.powerplatform.com:443/powerautomate/automations/direct/workflows/ab12"
            "/triggers/manual/paths/invoke?api-version=1&sig=s",
            "MSTeams",
        ),
        ("https://hooks.slack.com/services/T1/B2/c3", "Slack"),
    ],
)
def test_a_pasted_chat_address_goes_to_apprise(tmp_path, address, service):
    """Nothing is sent."""
    assert service in str(receiver_at(address, tmp_path).services[0].service_name)


def test_a_chat_address_that_apprise_does_not_know_gets_no_json(tmp_path):
    assert isinstance(receiver_at("https://example.com/discord.com/", tmp_path), Webhook)
    with pytest.raises(ConfigError, match="use a Workflows webhook"):
        receiver_at("https://water.webhook.office.com/webhookb2/a@b/IncomingWebhook/c/d", tmp_path)


def test_through_apprise_a_redirect_is_no_delivery(landing, hook):
    landing.add_events([1])
    hook.statuses = [302]
    with hook.up():
        assert [landing.run("notify", "--to", f"json://{hook.address}").exit_code for _ in range(2)] == [1, 0]
    assert len(hook.bodies) == 1


def test_a_digest_fits_its_service_and_still_names_every_test(landing, hook, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 1000)
    landing.add_events(range(36), message="much too high " * 10)
    landing.query("update main_dyetest.event set check_name = 'test_' || substr(event_id, 2)::int % 12")
    landing.query("update main_dyetest.event set action = 'halt' where check_name = 'test_7'")
    with hook.up():
        landing.run("notify", "--to", f"json://{hook.address}")
    (body,) = hook.bodies
    assert len(body["message"]) <= 1000 and body["message"].startswith("test_7 on meter_readings: 3 events, halt")
    assert all(f"test_{number} on" in body["message"] for number in range(12))


def test_a_digest_does_not_call_resolved_what_has_failed_again(landing, hook):
    landing.add_events(range(3))
    landing.query("update main_dyetest.event set kind = 'resolved', action = null where event_id = 'e1'")
    with hook.up():
        landing.run("notify", "--to", f"json://{hook.address}")
    assert "resolved" not in hook.bodies[0]["message"]


def test_owners_get_their_own_and_a_wrong_receiver_blocks_nobody(landing, tmp_path):
    landing.configure(f"""
        notify:
          unset: "{{{{ env_var('NO_SUCH_HOOK') }}}}"
          typo: slak://s3cret
          billing: {{to: {tmp_path}/billing.jsonl, owners: Billing}}
    """)
    for number, owner in enumerate(["metering", "billing", ""]):
        landing.add_events([number], owner=owner)
    (tmp_path / "billing.jsonl").write_text('{"line": "without its end"}')
    result = landing.run("notify")
    assert result.exit_code == 2 and "NO_SUCH_HOOK is not set" in result.output
    assert "s3cret" not in result.output + str(load_config(landing.folder / "dyetest.yml").as_written())
    assert [event.get("event_id") for event in logged(tmp_path / "billing.jsonl")] == [None, "e1"]


def test_without_receivers_or_a_build_it_says_what_to_do(landing):
    assert "nobody to notify" in landing.run("notify").output
    assert "Run `dbt build`" in landing.run("notify", "--to", "events.jsonl").output
    landing.configure("notify: https://127.0.0.1/s3cret")
    assert "`notify` should be `key: value` lines" in landing.run("notify").output
