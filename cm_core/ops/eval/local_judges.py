"""Asks the models on this machine how well passages fit a query.

The daemon runs the cross-encoders and the embedder. The NLI model is too large for it, and so has a process of its
own, which ends with the judging.
"""

import json
import subprocess
from contextlib import suppress

from cm_core.client import protocol
from cm_core.config import process
from cm_core.model.errors import Unavailable
from cm_core.ops.caller import Caller
from cm_core.providers.local.pins import ENTAILMENT_MODEL

_NLI_MODULE = "cm_core.ops.eval.nli_judge"


class LocalJudges:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._nli: subprocess.Popen[str] | None = None

    def scores(self, model: str, query: str, passages: list[str]) -> list[float]:
        """From 0 to 1. Raises Unavailable if the model cannot be had."""
        if model == ENTAILMENT_MODEL:
            return self._nli_scores(query, passages)
        return self._caller.daemon.call(protocol.judge(model=model, query=query, passages=passages))

    def close(self) -> None:
        nli, self._nli = self._nli, None
        if nli:
            # A request that it has not read cannot be sent any more.
            with suppress(BrokenPipeError), nli:
                nli.kill()

    def _nli_scores(self, query: str, passages: list[str]) -> list[float]:
        if self._nli is None:
            command = process.python_command(_NLI_MODULE, str(self._caller.home.cache))
            pipe = subprocess.PIPE
            self._nli = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
        assert self._nli.stdout is not None
        with suppress(BrokenPipeError):
            print(json.dumps({"query": query, "passages": passages}), file=self._nli.stdin, flush=True)

        failure = "the NLI model's process has ended"
        for line in self._nli.stdout:
            if line.startswith("{"):
                return [float(score) for score in json.loads(line)["scores"]]
            failure = process.read_task_line(line, self._caller.report) or failure
        self.close()
        raise Unavailable(failure)
