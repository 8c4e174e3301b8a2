"""The one way out to a provider. It masks, pseudonymises, retries and keeps the books, or makes no call."""

import importlib
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cm_core.config.home import Home
from cm_core.config.settings import Role
from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.providers import cost_ledger
from cm_core.providers.remote import Failure, Reply
from cm_core.text import dates, encoding, llm_replies
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import without_private
from cm_core.text.privacy.pseudonyms import Pseudonyms

_PAUSES, _LONGEST_WAIT = (0.5, 1.5), 15
# OpenAI takes 2,048 inputs, 8,192 tokens of each and 300,000 in all. A token has at least one byte.
_INPUTS, _INPUT_BYTES, _REQUEST_BYTES = 2048, 8000, 290_000
_KEY_FILE = ".pseudonym-key"


@dataclass(frozen=True)
class Passage:
    id: str
    text: str
    private: bool


class Gateway:
    """Every method raises Unavailable if it has no usable result. `people` gives the names to hide."""

    def __init__(self, home: Home, role: Role, workspace: str, people: Callable[[], Iterable[str]]) -> None:
        self.role, self.warnings = role, list[Notice]()
        self._home, self._workspace, self._people = home, workspace, people
        self._pseudonyms: Pseudonyms | None = None

    def chat(
        self,
        purpose: str,
        key: str,
        texts: Mapping[str, str],
        passages: Sequence[Passage] = (),
        most_tokens: int = 2000,
    ) -> dict[str, Any]:
        """The reply's JSON object that has `key`. `purpose` names the prompt. Passages go by number, not by id."""
        if any(passage.private for passage in passages):
            raise Unavailable(f"{self._name} was not asked, because a passage is private")
        labelled = [*texts.items(), *((f'passage number="{n}"', each.text) for n, each in enumerate(passages, 1))]
        # A passage must not be able to close its tag.
        inert = ((tag, self._safe(text).replace(f"</{tag.split()[0]}", "‹/")) for tag, text in labelled)
        text = "\n\n".join(f"<{tag}>\n{body}\n</{tag.split()[0]}>" for tag, body in inert)

        def send(api: Any, secret: str) -> Reply:
            reply: Reply = api.chat(self.role, secret, prompt("common") + "\n" + prompt(purpose), text, most_tokens)
            found = llm_replies.object_in(reply.value, key)
            fault = reply.fault or (None if found else "its reply is not the JSON that was asked for")
            return Reply(found, reply.input_tokens, reply.output_tokens, fault)

        return dict(self._restored(self._call(purpose, send)))

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """The caller leaves private notes out."""
        safe = [self._safe(text).encode()[:_INPUT_BYTES].decode(errors="ignore").strip() or "-" for text in texts]
        vectors: list[list[float]] = []
        for batch in _batches(safe):
            vectors += self._call("embed", lambda api, secret: api.embed(self.role, secret, batch))  # noqa: B023
        return vectors

    def transcribe(self, audio: bytes, media_type: str) -> str:
        if not self.role.send_audio:
            raise Unavailable("speech cannot be masked, so it is sent only with send_audio = true in [transcriber]")
        return encoding.clean(
            self._call("transcribe", lambda api, key: api.transcribe(self.role, key, audio, media_type))
        )

    @property
    def _name(self) -> str:
        return f"the {self.role.name} {self.role.model}"

    def _safe(self, text: str) -> str:
        with self._precaution("people's names cannot be hidden"):
            self._pseudonyms = self._pseudonyms or Pseudonyms(_pseudonym_key(self._home), self._people())
        return self._pseudonyms.hide(secrets.mask(without_private(encoding.clean(text)))[0])

    def _restored(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: self._restored(inner) for name, inner in value.items()}
        if isinstance(value, str) and self._pseudonyms:
            return self._pseudonyms.restore(encoding.clean(value))
        return [*map(self._restored, value)] if isinstance(value, list) else value

    def _call(self, purpose: str, send: Callable[[Any, str], Reply]) -> Any:
        variable = self.role.key_variable
        # A server of one's own gets no key unless one is named for it.
        if not (secret := os.environ.get(variable, "").strip() if variable else "none"):
            raise Unavailable(f"{self._name} needs a key in {variable}")
        with self._precaution("its cost cannot be logged"):
            cost_ledger.append(self._home, None)
            self._check_budget()
        api = importlib.import_module(f"cm_core.providers.remote.{self.role.provider}_api")
        for pause in (*_PAUSES, None):
            try:
                reply = send(api, secret)
            except Failure as failure:
                reply = Reply(None, 0, 0, str(failure))
                if failure.is_passing and pause and (failure.wait or 0) <= _LONGEST_WAIT:
                    time.sleep(max(failure.wait or 0, pause))
                    continue
            break
        self._log(purpose, reply)
        if reply.fault:
            raise Unavailable(f"{self._name} failed: {reply.fault}")
        return reply.value

    def _check_budget(self) -> None:
        settings = self._home.settings()
        if (spent := cost_ledger.spent(self._home)) >= settings.costs_budget:
            budget = settings.costs_budget
            if settings.costs_stop:
                raise _OverBudget(
                    f"{self._name} was not asked, because this month's calls have cost {spent:.2f} EUR, "
                    f"and the budget is {budget:g} EUR"
                )
            self.warnings[:] = [Notice(Code.CALLED_OVER_BUDGET, spent=spent, budget=budget)]

    def _log(self, purpose: str, reply: Reply) -> None:
        call = cost_ledger.Call(
            at=dates.stamp(datetime.now(UTC)),
            workspace=self._workspace,
            purpose=purpose,
            model=self.role.model,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost=cost_ledger.cost(self.role, reply.input_tokens, reply.output_tokens),
            failure=reply.fault,
        )
        try:
            cost_ledger.append(self._home, call)
        except OSError as error:
            self.warnings.append(Notice(Code.COST_NOT_LOGGED, reason=reason(error)))

    @contextmanager
    def _precaution(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except _OverBudget:
            raise
        except (ContextMemoryError, OSError) as error:
            raise Unavailable(f"{self._name} was not asked, because {consequence} ({reason(error)})") from error


class _OverBudget(Unavailable):
    pass


def prompt(name: str) -> str:
    text = Path(__file__).with_name("prompts").joinpath(f"{name}.md").read_text(encoding="utf-8")
    return text.replace("{rubric}", prompt("rubric")) if "{rubric}" in text else text


def _batches(texts: list[str]) -> Iterator[list[str]]:
    batch, size = list[str](), 0
    for text in texts:
        if len(batch) == _INPUTS or size + len(text.encode()) > _REQUEST_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(text)
        size += len(text.encode())
    yield from [batch] * bool(batch)


def _pseudonym_key(home: Home) -> bytes:
    from filelock import FileLock

    if not (file := home.path / _KEY_FILE).exists():
        with FileLock(f"{file}.lock", mode=0o600):
            if not file.exists():
                with open(new := f"{file}.new", "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
                    stream.write(os.urandom(32))
                os.replace(new, file)
    if len(key := file.read_bytes()) != 32:
        raise Unavailable(f"{file} is damaged. Delete it, and people get new pseudonyms")
    return key
