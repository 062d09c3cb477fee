import json
import re
import socket
import subprocess
import sys
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import polars as pl
import pytest

import labelmend
from labelmend.web.app import make_app


@pytest.fixture
def client(review):
    return make_app(review).test_client()


def test_other_hosts_and_origins_are_refused(client, review):
    card = client.post("/api/next", json={}).json["card"]
    answer = {"ticket": card["ticket"], "label": card["given"]}
    assert client.post("/api/next", json={}, headers={"Host": "example.test"}).status_code == 400
    for origin in ("http://example.test", "http://localhost:1", "null"):
        assert client.post("/api/answer", json=answer, headers={"Origin": origin}).status_code == 403
    assert client.post("/api/answer", data=json.dumps(answer), content_type="text/plain").status_code == 415
    assert client.post("/api/answer", json={"ticket": {"row": "x"}, "label": "a"}).status_code == 400
    assert not review.answers
    assert client.post("/api/answer", json=answer, headers={"Origin": "http://localhost"}).status_code == 200


def test_a_card_from_before_a_rerun_answers_its_own_row(client, table, run, review):
    card = client.post("/api/next", json={}).json["card"]
    labelmend.clean(table.reverse(), label="label", text="text", output=run, overwrite=True)
    client.post("/api/answer", json={"ticket": card["ticket"], "label": card["given"]})
    assert list(review.answers) == [len(table) - 1 - card["row"]]


@pytest.mark.parametrize("form", ["text", "numbers", "vectors"])
def test_similar_rows_are_of_the_same_class(table, form):
    points = 10 * np.eye(8)[np.arange(len(table)) % 4] + np.random.default_rng(0).normal(size=(len(table), 8))
    features = {"text": table[["text"]], "numbers": pl.DataFrame(points), "vectors": pl.DataFrame({"vector": points})}
    result = labelmend.clean(features[form].with_columns(table["label"]), label="label")
    client = make_app(labelmend.open_review(result)).test_client()
    first = client.post("/api/next", json={}).json["card"]
    card = client.post("/api/next", json={"passed": [first["ticket"]]}).json["card"]
    rows = [row["row"] for row in client.post("/api/similar", json=card).json["rows"]]
    assert card["row"] not in rows
    assert (table["gold"].gather(rows) == table["gold"][card["row"]]).sum() >= 3


def test_votes_with_no_features_can_be_reviewed(topics):
    table = pl.DataFrame({name: topics(rows=100, seed=seed)["label"] for seed, name in enumerate("abc")})
    review = labelmend.open_review(labelmend.clean(table, label=["a", "b", "c"]))
    client = make_app(review).test_client()
    card = client.post("/api/next", json={}).json["card"]
    assert {vote["source"]: vote["label"] for vote in card["votes"]} == table.row(card["row"], named=True)
    assert client.post("/api/similar", json=card).json["rows"] == []
    assert len(review.queue(5)) == 5


def test_an_acknowledged_answer_survives_a_kill(run):
    command = [sys.executable, "-m", "labelmend", "review", run, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]

            def post(path, **body):
                request = Request(address + path, json.dumps(body).encode(), {"Content-Type": "application/json"})
                with build_opener(ProxyHandler({})).open(request) as reply:
                    return json.load(reply)

            card = post("api/next")["card"]
            post("api/answer", ticket=card["ticket"], label=card["given"])
        finally:
            server.kill()
    assert labelmend.open_review(run).answers == {card["row"]: card["given"]}


def test_a_taken_port_is_named(cli, run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} cannot be used" in cli("review", run, "--port", port, code=2).err
