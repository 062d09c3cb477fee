"""Serve the review page to this machine alone."""

import logging
import os
import socket
import sys
from contextlib import suppress
from typing import Any

from waitress import create_server

from labelmend.api.clean import CleanResult
from labelmend.api.review import Review
from labelmend.errors import InputError
from labelmend.store import Location
from labelmend.web.app import make_app

HOST = "127.0.0.1"
USUAL_PORT, ANY_PORT = 8464, 0  # on the usual one, an open tab carries on after a restart


def serve_review(
    run: CleanResult | Location,
    *,
    port: int | None = None,
    browser: bool = True,
    jobs: int | None = None,
    scheduler: Any = None,
) -> None:
    """Serve a run's review page on 127.0.0.1 until interrupted, as `labelmend review` does.

    Parameters
    ----------
    run
        A run's folder, or the result of `labelmend.clean`, which the page's Apply then brings up to date.
    port
        By default 8464, or any free one if that is taken.
    browser
        Whether to open the page.
    jobs, scheduler
        For Apply: the number of threads, or a Dask client or scheduler's address.

    Examples
    --------
    >>> import labelmend
    >>> labelmend.serve_review("run")  # doctest: +SKIP
    """
    review = Review(run)
    server = listen(make_app(review, jobs=jobs, scheduler=scheduler), port)
    address = f"http://{HOST}:{server.effective_port}/"
    print(f"Review at {address} (Ctrl+C stops; every answer is saved as it is given)", file=sys.stderr, flush=True)
    if browser:
        import webbrowser

        webbrowser.open(address)
    try:
        server.run()  # returns on an interrupt
    finally:
        server.close()
    print(review, file=sys.stderr)


def listen(app: Any, port: int | None) -> Any:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
    if port is None:
        with suppress(InputError):
            return listen(app, USUAL_PORT)
    try:
        listener = socket.create_server((HOST, port or ANY_PORT))
    except OSError as error:
        raise InputError(f"port {port} cannot be used ({os.strerror(error.errno or 0)}): give another --port") from None
    return create_server(app, sockets=[listener])
