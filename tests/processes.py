"""New Python processes that need not import torch, which takes longer than most tests do.

They are forked from a server that has imported torch and nothing of ours. So each reads our source
afresh, as a user's process does. Where there is no fork, they are started in the usual way.
"""

import gc
import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

if "forkserver" in multiprocessing.get_all_start_methods():
    CONTEXT = multiprocessing.get_context("forkserver")
    CONTEXT.set_forkserver_preload(["torch._dynamo"])  # The first optimizer would import this.
else:
    CONTEXT = multiprocessing.get_context("spawn")


class Python:
    """Starts `python SCRIPT ...` or `python -c CODE ...`, with the packages that lie in `root`."""

    def __init__(self, *words, root=ROOT, **variables):
        self.folder = tempfile.TemporaryDirectory()
        self.files = [Path(self.folder.name, name) for name in ("stdout", "stderr")]
        for file in self.files:
            file.touch()
        given = (list(map(str, words)), Path(root).absolute(), {**os.environ, **variables})
        self.process = CONTEXT.Process(target=run_as_python, args=(*given, self.files), daemon=True)
        self.process.start()

    @property
    def stdout(self):
        return self.files[0].read_text("utf-8")

    @property
    def stderr(self):
        return self.files[1].read_text("utf-8")

    def wait(self):
        """Gives the exit status."""
        self.process.join(300)
        assert self.process.exitcode is not None, self.stderr
        return self.process.exitcode

    def output(self):
        """Gives the standard output, once the process has ended well."""
        assert self.wait() == 0, self.stderr
        return self.stdout


def run_as_python(words, root, environment, files):
    gc.freeze()  # Otherwise the first collection would copy all of the server's memory.
    os.environ.clear()
    os.environ.update(environment)
    for stream, path in zip((sys.stdout, sys.stderr), files):
        with open(path, "ab") as file:
            os.dup2(file.fileno(), stream.fileno())
        stream.reconfigure(encoding="utf-8")
    sys.path.insert(0, str(root))
    sys.modules["matplotlib"] = None  # As in the tests' own process, no plot is drawn.
    if words[0] == "-c":
        sys.argv = ["-c", *words[2:]]
        exec(words[1], {"__name__": "__main__"})
    else:
        sys.argv = words
        runpy.run_path(words[0], run_name="__main__")
