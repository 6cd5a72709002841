"""Runs an action's worked example."""

import contextlib
import functools
import http.server
import threading

from support.chains import run_action

EXAMPLE_SITE = "https://example.com/"


class _Files(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.do_GET()

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def _serving(folder):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Files, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def run_example(action, folder, **options):
    example = action.example
    for name, text in example.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    with contextlib.ExitStack() as stack:
        settings = list(example.settings)
        if any(EXAMPLE_SITE in value for _, value in settings):
            site = stack.enter_context(_serving(folder))
            settings = [(name, value.replace(EXAMPLE_SITE, site)) for name, value in settings]
        contents = {"tables": example.tables, "sheets": example.sheets, "exits": list(example.exits)}
        return run_action(folder, action.name, settings, example.before or None, **contents, **options)
