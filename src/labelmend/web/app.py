"""The page's requests. The server remembers nothing between them: all that counts is in the run's folder."""

from dataclasses import asdict
from typing import Any

from flask import Flask, Response, abort, request

from labelmend.api.review import Review
from labelmend.errors import InputError
from labelmend.report.cards import Card, cards
from labelmend.report.pages import render
from labelmend.review.queue import next_rows
from labelmend.review.session import ReviewSession, with_retries
from labelmend.review.sheets import Ticket
from labelmend.runs.preview import ROUND_ROWS
from labelmend.runs.run import REPORT_FILE
from labelmend.runs.summary import noise_in_words

Json = dict[str, Any]

SIMILAR_ROWS, BRIEF_CHARACTERS = 5, 200
MOST_FIELDS = 400
RECENT_ANSWERS = 5
MOST_REQUEST_BYTES = 2**20

# Inline styles are the templates'. Scripts come from this server's own files only.
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'; base-uri 'none'"


def make_app(review: Review, *, jobs: int | None = None, scheduler: Any = None) -> Flask:
    app = Flask(__name__)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=MOST_REQUEST_BYTES)

    @app.before_request
    def refuse_other_sites() -> None:
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            abort(403)

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> tuple[Json, int]:
        return {"error": str(error)}, 409

    @app.get("/")
    def page() -> str:
        return render("review.html")

    @app.get("/report")
    def report() -> bytes:
        return with_retries((review.folder / REPORT_FILE).read_bytes)

    @app.post("/api/next")
    def next_card() -> Json:
        """The row to check next: the one named by `again`, or else the first of the queue that is not `passed`."""
        session, passed, again = review.session, _field("passed", list, []), _field("again", dict, {})
        passed = [ticket.row for ticket in map(_ticket, passed) if _holds(session, ticket)]
        queue = next_rows(session.run.preview.verdicts, session.answers, 1, passed)
        if again and _holds(session, ticket := _ticket(again)):
            queue = {ticket.row: ticket.random}
        return _progress(session) | {"card": next((_card(session, *first) for first in queue.items()), None)}

    @app.post("/api/similar")
    def similar() -> Json:
        session, ticket = review.session, _ticket(_field("ticket", dict))
        if not _holds(session, ticket):
            return {"rows": []}
        places = session.similarity.nearest(session.rows([ticket.row])["at"].item(), SIMILAR_ROWS)
        return {"rows": _brief(session, session.run.preview.verdicts["row"].gather(places).to_list())}

    @app.post("/api/answer")
    def answer() -> Json:
        """Replies only once the answer is on disk. An empty label takes the row's answer back."""
        session, label = review.session, _field("label", str).strip()
        session.record(dict.fromkeys(session.find([_ticket(_field("ticket", dict))]), label or None))
        return {"saved": True}

    @app.post("/api/apply")
    def apply() -> Json:
        _field("apply", bool)
        changes = review.apply(jobs=jobs, scheduler=scheduler)
        examples = [
            card | {"was": changes.examples[card["row"]]} for card in _brief(review.session, [*changes.examples])
        ]
        sides = {
            side: {"noise": summary["noise"], "actions": summary["actions"]}
            for side, summary in (("before", changes.before), ("after", changes.after))
        }
        return asdict(changes) | sides | {"examples": examples, "noise": noise_in_words(changes.after)}

    return app


def _field(name: str, kind: type, default: object = None) -> Any:
    """A value of the request's JSON. Asking for that type also keeps other sites' forms out."""
    body = request.get_json()
    value = body.get(name, default) if isinstance(body, dict) else None
    return value if isinstance(value, kind) else abort(400)


def _ticket(sent: Any) -> Ticket:
    try:
        return Ticket(int(sent["row"]), int(sent["key"], 16) % 2**64, bool(sent["random"]))
    except (KeyError, TypeError, ValueError):
        abort(400)


def _sendable(ticket: Ticket) -> Json:
    return asdict(ticket) | {"key": f"{ticket.key:016x}"}  # JavaScript's numbers are too short for a key


def _holds(session: ReviewSession, ticket: Ticket) -> bool:
    return session.keys.get(ticket.row) == ticket.key


def _card(session: ReviewSession, row: int, random: bool) -> Card:
    card = cards(session.run, session.rows([row]), fields=MOST_FIELDS)[0]
    return card | {"ticket": _sendable(Ticket(row, session.keys[row], random))}


def _brief(session: ReviewSession, rows: list[int]) -> list[Card]:
    """Short cards, with any answer that a row has."""
    answers = session.answers
    made = cards(session.run, session.rows(rows), characters=BRIEF_CHARACTERS, fields=MOST_FIELDS)
    return [card | {"answer": answers[card["row"]].label if card["row"] in answers else None} for card in made]


def _progress(session: ReviewSession) -> Json:
    answers = session.answers
    recent = [row for row in answers if row in session.keys][: -RECENT_ANSWERS - 1 : -1]
    return {
        "name": session.run.folder.name,
        "classes": session.classes,
        "checked": len(answers),
        "pending": session.applied.pending(answers),
        "round": ROUND_ROWS,
        "rows": session.run.verdicts.rows,
        "recent": [
            card | {"ticket": _sendable(Ticket(row, session.keys[row], answers[row].random))}
            for row, card in zip(recent, _brief(session, recent), strict=True)
        ],
    }
