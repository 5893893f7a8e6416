"""The console and report.html, in headless Chromium."""

import csv
import io
import json
import re
import urllib.error
import urllib.request
from collections import Counter

import pytest
from playwright.sync_api import expect
from tools.browser import visit
from tools.services import Process, read_segments, segue

MARKUP = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1>&amp;\"'"
READ, ADMIN = "a-read-token-for-tests", "an-admin-token-for-tests"


def generate(folder, *arguments):
    path = folder / "events.csv"
    path.write_text(segue("generate", *arguments).stdout)
    return path


def shown_sizes(page):
    cards = page.locator(".segment-card")
    expect(cards.first).to_be_visible()
    return {card.locator("h3").inner_text(): card.locator(".size strong").inner_text() for card in cards.all()}


def assert_sizes_match(page, segments):
    expected = {name: f"{size:,}" for name, size in segments.segment_name.value_counts().items()}
    assert {name: size for name, size in shown_sizes(page).items() if size != "0"} == expected


def assert_well_drawn(page):
    assert not re.search(r"\b(NaN|null|false|Infinity|Invalid Date)\b|\[object", page.inner_text("body"))
    assert "undefined" not in "".join(page.locator(".tile, .segment-card, table, .note").all_inner_texts())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    inked = "(canvas) => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"
    assert all(canvas.evaluate(inked) for canvas in page.locator("canvas").all())


def look_up(page, customer):
    page.get_by_label("Customer id").fill(customer)
    page.get_by_role("button", name="Look up").click()
    return page.locator("#customer-result")


def test_the_console_shows_what_the_api_says(browser, demo):
    to = ("--to", demo.finish())
    with visit(browser, demo.url) as page:
        assert_sizes_match(page, read_segments(io.StringIO(segue("export", *to).stdout)))
        expect(page.locator("section:visible")).to_have_count(9)
        expect(page.locator("canvas")).to_have_count(3)
        expect(page.locator("#state")).to_have_text("Live")

        sentences = re.findall(r"(?m)^    (\S.*)$", demo.output())
        assert page.locator("#gate .entries summary > :last-child, .entry > :last-child").all_text_contents() == [
            *reversed(sentences)
        ]
        page.locator("#gate .entries summary").first.click()
        expect(page.locator("#gate table").first).to_contain_text("In force")
        expect(page.locator("#drift .alarm").first).to_be_visible()
        expect(page.locator("#actions .best").first).to_be_visible()

        page.get_by_label("Period").select_option(index=1)
        expect(page.locator("#flows")).to_contain_text("The same customers under both models")
        expect(look_up(page, "c17")).to_contain_text(json.loads(segue("get", "c17", *to).stdout)["segment_name"])
        page.get_by_role("button", name="Show the latest rejects").click()
        expect(page.locator("#rejects-result")).to_contain_text("no_time")
        assert_well_drawn(page)
        page.set_viewport_size({"width": 390, "height": 800})
        expect(page.locator("#gate canvas")).to_have_css("width", re.compile(r"^3\d\d"))
        assert_well_drawn(page)


def test_it_follows_a_scorer_from_empty_to_stopped_and_keeps_text_as_text(browser, tmp_path):
    events = generate(tmp_path, "--customers", 300, "--days", 100)
    with events.open("a") as file:
        csv.writer(file, lineterminator="\n").writerow([MARKUP, "2024-03-01T00:00:00Z", "", "", "", 5, MARKUP, "", ""])
    with Process() as server, visit(browser, f"http://{server.http}/", expected="net::ERR_") as page:
        expect(page.locator("#segments")).to_contain_text("No customers yet")
        assert_well_drawn(page)
        server.publish(events)
        segment = server.get(MARKUP)["segment_id"]
        server.run("models", "rename", segment, MARKUP)
        server.service("Ingestion").Ingest(events=[{"customer_id": "7", "time": {}, "kind": MARKUP}], wait=True)
        server.run("decide", MARKUP)

        expect(page.locator(f"[data-segment='{segment}'] h3")).to_have_text(MARKUP)
        expect(look_up(page, MARKUP).locator("bdi")).to_have_text([MARKUP, MARKUP])
        expect(look_up(page, f"{MARKUP} +%20")).to_have_text(f"No customer has the id {MARKUP} +%20.")
        page.get_by_role("button", name="Show the latest rejects").click()
        expect(page.locator("#rejects-result")).to_contain_text("</script><script>")
        assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 2, 0]
        assert_well_drawn(page)

        server.stop()
        expect(page.locator("#state")).to_have_text("Not updating")
        expect(page.locator(".segment-card").first).to_be_visible()
        server.start()
        expect(page.locator("#state")).to_have_text("Live")


def test_the_policy_refuses_markup_and_other_scripts(browser, demo):
    with visit(browser, demo.url, expected="Trusted") as page:
        for assignment in ("document.body.innerHTML = '<b>'", "document.createElement('script').text = '1'"):
            assert page.evaluate(f"() => {{ try {{ {assignment} }} catch (e) {{ return e.name }} }}") == "TypeError"
    with urllib.request.urlopen(demo.url) as response:
        policy = response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


def test_rejects_need_the_admin_role(browser):
    with Process(settings={"auth.read_tokens": READ, "auth.admin_tokens": ADMIN}) as server:
        for path in ("/", "/api/overview", "/api/customer?id=1", "/api/rejects"):
            with pytest.raises(urllib.error.HTTPError, match="401"):
                server.fetch(path)
        for token, outcome in ((READ, "needs a token with the admin role"), (ADMIN, "There are none")):
            login = {"username": "anyone", "password": token}
            with visit(browser, f"http://{server.http}/", expected="403", http_credentials=login) as page:
                page.get_by_role("button", name="Show the latest rejects").click()
                expect(page.locator("#rejects-result")).to_contain_text(outcome)


def test_many_customers_are_counted_from_a_sample(browser, tmp_path):
    with Process() as server:
        server.publish(generate(tmp_path, "--customers", 150_000, "--days", 70, "--visits", 2, "--max-lines", 1))
        exact = server.export().segment_name.value_counts()
        report = json.loads(server.fetch("/api/overview"))["report"]
        assert sum(report["sizes"].values()) < 101_000 < report["customers"] == exact.sum()
        with visit(browser, f"http://{server.http}/") as page:
            for name, text in shown_sizes(page).items():
                size = int(text.removeprefix("about ").replace(",", ""))
                assert text.startswith("about ") and size == pytest.approx(exact.get(name, 0), abs=0.005 * exact.sum())


@pytest.mark.parametrize(
    "history",
    [
        ("--customers", 600),
        ("--business", "salon", "--customers", 400),
        ("--customers", 1, "--days", 20, "--visits", 3),
    ],
    ids=["shop", "salon", "one customer"],
)
def test_a_report_stands_alone_and_agrees_with_segments_csv(browser, tmp_path, history):
    segue("segment", generate(tmp_path, *history), "--out", tmp_path)
    with visit(browser, (tmp_path / "report.html").as_uri(), offline=True) as page:
        assert_sizes_match(page, read_segments(tmp_path / "segments.csv"))
        expect(page.locator("#customer, #rejects")).to_have_count(0)
        assert_well_drawn(page)
        assert not re.search(r'"c\d+"', page.locator("#data").text_content())


def test_flows_agree_with_a_backtest(tmp_path):
    events = generate(tmp_path, "--customers", 500, "--days", 200)
    rows = events.read_text().splitlines(keepends=True)
    # A last event just after a window's close makes the report's two moments those of two closes.
    events.write_text("".join([rows[0], *(row for row in rows[1:] if row.split(",")[1] < "2024-06-16")]))
    with events.open("a") as file:
        file.write("last,2024-06-16T00:00:00Z,purchase,,,1,,,\n")
    for command in ("segment", "backtest"):
        segue(command, events, "--out", tmp_path, settings={"clock.lateness": 0})
    with (tmp_path / "assignments.csv").open() as file:
        before = {r["customer_id"]: int(r["segment_id"]) for r in csv.DictReader(file) if "2024-05-17" in r["as_of"]}
    now = read_segments(tmp_path / "segments.csv").segment_id
    expected = Counter((before.get(customer, 0), segment) for customer, segment in now.items())
    data = re.search(r'id="data">(.*?)</script>', (tmp_path / "report.html").read_text())[1]
    assert before and {(m["from"], m["to"]): m["count"] for m in json.loads(data)["report"]["moves"]} == expected
