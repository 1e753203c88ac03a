"""A destination that credits a customer once for each Idempotency-Key."""

import json
import os
import sqlite3
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SCHEMA = """
    CREATE TABLE IF NOT EXISTS idempotency_keys (key text PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS credits (customer text NOT NULL, amount integer NOT NULL CHECK (amount > 0));
"""


def connect() -> "closing[sqlite3.Connection]":
    return closing(sqlite3.connect(os.environ["DATABASE_PATH"], timeout=20))


def credit_once(key: str, customer: str, amount: int) -> None:
    with connect() as db, db:  # commits, or rolls back on an exception
        # A simultaneous copy waits here until the first has committed or rolled back.
        taken = db.execute("INSERT INTO idempotency_keys VALUES (?) ON CONFLICT DO NOTHING", (key,))
        if taken.rowcount == 1:
            db.execute("INSERT INTO credits VALUES (?, ?)", (customer, amount))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.send_response(self.outcome())
        self.end_headers()

    def outcome(self) -> int:
        try:
            credit = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if not (key := self.headers["Idempotency-Key"]):
                return 400
            credit_once(key, credit["customer"], credit["amount"])
        except (KeyError, TypeError, ValueError):
            return 400
        except sqlite3.Error as error:
            self.log_error("%s", error)
            return 500
        return 204


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # the default of 5 drops simultaneous connections


with connect() as setup:
    setup.executescript(SCHEMA)
Server(("127.0.0.1", int(os.environ.get("PORT", "3000"))), Handler).serve_forever()
