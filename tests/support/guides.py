"""Follows a guide as its reader would, by running, saving or applying each block in turn."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from corrocast.runtime.helpers import free_port
from tests.support.commands import environment, started, wait_until_ready

GUIDES = Path(__file__).parents[2] / "docs" / "guides"
# The sentence before a block may end by naming the file that the block is for.
_BLOCK = re.compile(r"(?:`([^`\n]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_SERVER = re.compile(r"^\S*(corrocast|bentoml) (serve|up)\b.*\n\Z", re.MULTILINE)
_PORT = re.compile(r"(?:(?<=127.0.0.1:)|(?<=--port ))300[01]")  # Free ports stand in for these.
_BASH = ["bash", "-euo", "pipefail", "-c"]


class Reader:
    """Keeps the folder and the variables from one block to the next, as a terminal does."""

    def __init__(self, folder, servers):
        self.cwd, self._servers, self._state = folder, servers, folder / ".terminal"
        self._ports = {port: str(free_port()) for port in ("3000", "3001")}
        self._printed, packages = {}, folder / ".packages"
        self.urls = [f"http://127.0.0.1:{port}" for port in self._ports.values()]
        self.url = self.urls[0]
        self.env = environment(
            {
                "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
                "BENTOML_HOME": str(folder / ".bentoml"),
                "COLUMNS": "200",
            }
        )
        # What a guide installs beside Corrocast must stay out of the tests' own environment.
        (programs := folder / ".bin").mkdir()
        (programs / "pip").write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -m pip "$@" --target "{packages}" '
            "--no-index --no-build-isolation\n"
        )
        (programs / "pip").chmod(0o755)
        self.env["PATH"] = f"{programs}{os.pathsep}{self.env['PATH']}"
        paths = filter(None, [str(packages), self.env.get("PYTHONPATH")])
        self.env["PYTHONPATH"] = os.pathsep.join(paths)

    def run(self, *command):
        done = subprocess.run(command, cwd=self.cwd, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"
        return done.stdout

    def answer(self, *args):
        return json.loads(self.run("corrocast", *args, "--json"))

    def printed(self, words):
        """Gives the output of the first block that holds these words."""
        return next(output for code, output in self._printed.items() if words in code)

    def _shell(self, code):
        server = _SERVER.search(code)
        steps = code[: server.start()] if server else code
        self._printed[code] = self.run(*_BASH, f"{steps}\nenv -0 > '{self._state}'")
        self.env = dict(pair.split("=", 1) for pair in self._state.read_text().split("\0")[:-1])
        self.cwd = Path(self.env["PWD"])
        if server:
            named = re.search(r"--port (\d+)", server[0])
            port = named[1] if named else self._ports["3000"]
            line = f"exec {server[0].strip()}{'' if named else f' --port {port}'}"
            line += f" --prefect-port {free_port()}" if server[2] == "up" else ""
            process = started(line, command=_BASH, env=self.env, cwd=self.cwd)
            wait_until_ready(self._servers.enter_context(process), f"http://127.0.0.1:{port}")

    def _edit(self, path, diff):
        lines, text = diff.splitlines(keepends=True), path.read_text()
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        assert text.count(old) == 1, f"{old}is not once in\n{text}"
        path.write_text(text.replace(old, new))

    def follow(self, text):
        for file, language, written in _BLOCK.findall(text):
            code = _PORT.sub(lambda port: self._ports[port[0]], written)
            if language == "sh":
                self._shell(code)
            elif language == "diff":
                self._edit(self.cwd / file, code)
            elif file:
                (self.cwd / file).parent.mkdir(parents=True, exist_ok=True)
                with (self.cwd / file).open("a") as saved:  # One that exists is added to.
                    saved.write(f"{code}\n")
            else:
                assert language == "python", f"nothing follows this block:\n{code}"
                self._printed[code] = self.run(sys.executable, "-c", code)


@contextmanager
def following(guide, folder, until=None):
    """Gives the reader at the guide's end, or at the heading `until`, with its servers running."""
    text = (GUIDES / f"{guide}.md").read_text()
    with ExitStack() as servers:
        reader = Reader(folder, servers)
        reader.follow(text[: text.index(until)] if until else text)
        yield reader
