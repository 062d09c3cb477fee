import shutil
import threading
from contextlib import ExitStack, contextmanager

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

import labelmend
from labelmend.web.app import make_app

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def served(review):
    server = make_server("127.0.0.1", 0, make_app(review), threaded=True)
    thread = threading.Thread(target=server.serve_forever, args=[0.02], daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}/"
    finally:
        server.shutdown()
        thread.join()  # only then is the port closed


@contextmanager
def tab(browser, address):
    """A page that must raise no error and ask nothing of any other server."""
    with browser.new_page() as page:
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        press(page)
        yield page
    assert not faults


@contextmanager
def opened(browser, review):
    with served(review) as address, tab(browser, address) as page:
        yield page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    page.wait_for_selector("body[aria-busy=false]")


def shown_row(page):
    return int(page.inner_text("#row").removeprefix("Row ")) - 1


def test_one_key_for_each_action(browser, table, run, review):
    cleaned = labelmend.open_run(run).table
    with opened(browser, review) as page:
        while page.is_hidden("#accept"):
            press(page, "s")
        row = shown_row(page)
        assert page.inner_text("#content mark") in cleaned["reason"][row]
        expect(page.locator("#similar li")).to_have_count(5)
        for key, column in (("a", "suggested_label"), ("k", "label")):
            press(page, key)
            assert review.answers == {row: cleaned[column][row]}
            assert page.inner_text("#count") == "1 of 200 checked"
            press(page, "u")
            assert (shown_row(page), review.answers) == (row, {})
        press(page, "s")
        assert shown_row(page) != row
        press(page, "u")
        press(page, "c", *table["gold"][1][1:], "Enter")
        assert review.answers == {row: table["gold"][1]}
        row = shown_row(page)
        press(page, "c", *"junk", "Enter")
        assert row not in review.answers  # a new class takes a second Enter
        press(page, "Enter")
        assert review.answers[row] == "junk"
        page.click("#apply")
        expect(page.locator("#outcome")).to_contain_text("Your answers are applied", timeout=60_000)
        expect(page.locator("#apply")).to_be_disabled()
    assert labelmend.open_run(run).table["clean_label"][row] == "junk"


def test_two_servers_share_the_answers(browser, run, review):
    with opened(browser, review) as one, opened(browser, labelmend.open_review(run)) as other:
        press(other, "s")
        press(one, "k")
        press(other, "k")
        assert other.inner_text("#count") == "2 of 200 checked"


def test_a_stopped_server_is_named_and_the_row_stays(browser, review):
    # The server really stops: a request that the browser is told to block now and then gets through.
    with ExitStack() as server, tab(browser, server.enter_context(served(review))) as page:
        press(page, "k")
        row = shown_row(page)
        server.close()
        press(page, "k")
        assert "not running" in page.inner_text("#error")
        assert (shown_row(page), len(review.answers)) == (row, 1)


def test_the_users_text_stays_text(browser, table):
    markup = "<b id=made>x</b> "
    result = labelmend.clean(table.select(text=markup + pl.col("text"), label=markup + pl.col("label")), label="label")
    with opened(browser, labelmend.open_review(result)) as page:
        press(page, "k")
        press(page, "c")
        assert markup in page.inner_text("#content")
        assert markup in page.inner_text("#options")
        assert not page.locator("#made").count()
