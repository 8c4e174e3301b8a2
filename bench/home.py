"""A throwaway home for a benchmark."""

import json
import os
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cm_core import Memory
from cm_core.model.notice_codes import Code

_POLL_SECONDS = 0.5


@contextmanager
def temporary_home(keep: Path | None = None) -> Iterator[Path]:
    """Points this process at a new home, and stops its daemon afterwards. Yields the folder that holds it.

    With `keep`, notes and vectors stay in that folder, and the next run need not embed them again.
    """
    with tempfile.TemporaryDirectory(prefix="cm-bench-") as temporary:
        folder = keep or Path(temporary)
        folder.mkdir(exist_ok=True)
        # For root, Postgres runs under another account, which has to get in.
        folder.chmod(0o711)
        os.environ.update(CM_HOME=str(folder / "home"), CM_STATE=str(folder / "state"))
        os.environ.pop("CM_DATABASE_URL", None)
        try:
            yield folder
        finally:
            Memory("global").stop_daemon()


def import_messages(memory: Memory, messages: Iterable[dict[str, str]]) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        file.writelines(json.dumps(message) + "\n" for message in messages)
        file.flush()
        memory.import_(file.name)


def load_cross_encoder(memory: Memory) -> None:
    """Opens an agent's session, for which the daemon loads the cross-encoder, and waits until that is ready."""
    memory._briefing("opening", is_new=True)
    while True:
        state = memory.status().daemon.reranker
        if state.code is Code.READY:
            return
        if state.code is Code.FAILED:
            raise SystemExit(f"The cross-encoder {state}")
        time.sleep(_POLL_SECONDS)
