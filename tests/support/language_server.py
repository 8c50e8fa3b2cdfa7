"""Drives pyright's language server over standard input and output, as an editor does."""

import itertools
import json
import subprocess
import sys
import threading
from pathlib import Path


class LanguageServer:
    def __init__(self, folder, python=sys.executable):
        self._python, self._uri = str(python), (folder / "edited.py").as_uri()
        self._numbers, self._text = itertools.count(1), None
        command = [Path(sys.executable).with_name("basedpyright-langserver"), "--stdio"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder)
        self._deadline = threading.Timer(300, self._process.stdin.close)
        self._deadline.start()
        capabilities = {"workspace": {"configuration": True}}
        folders = [{"uri": folder.as_uri(), "name": "project"}]
        self._request("initialize", processId=None, capabilities=capabilities, workspaceFolders=folders)
        self._send(method="initialized", params={})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._deadline.cancel()
        self._send(method="exit")
        self._process.communicate(timeout=60)

    def ask(self, method, text, before_cursor):
        """Edits the file to hold `text`, and asks about the place just after `before_cursor`."""
        document = {"uri": self._uri, "version": next(self._numbers)}
        if self._text is None:
            opened = document | {"languageId": "python", "text": text}
            self._send(method="textDocument/didOpen", params={"textDocument": opened})
        elif text != self._text:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self._send(method="textDocument/didChange", params=change)
        self._text = text
        lines = text[: text.rindex(before_cursor) + len(before_cursor)].split("\n")
        position = {"line": len(lines) - 1, "character": len(lines[-1])}
        return self._request(f"textDocument/{method}", textDocument={"uri": self._uri}, position=position)

    def completions(self, text, before_cursor):
        labels = {item["label"] for item in self.ask("completion", text, before_cursor)["items"]}
        assert labels
        return labels

    def _request(self, method, **params):
        number = next(self._numbers)
        self._send(id=number, method=method, params=params)
        while True:
            message = self._receive()
            if message.get("method") == "workspace/configuration":
                sections = [item.get("section") for item in message["params"]["items"]]
                settings = [{"pythonPath": self._python} if section == "python" else {} for section in sections]
                self._send(id=message["id"], result=settings)
            elif "method" in message and "id" in message:
                self._send(id=message["id"], result=None)
            elif message.get("id") == number:
                return message["result"]

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _receive(self):
        headers = dict(line.split(b": ") for line in iter(lambda: self._process.stdout.readline().strip(), b""))
        return json.loads(self._process.stdout.read(int(headers[b"Content-Length"])))
