"""The one way by which text reaches a provider.

It masks secrets, replaces people's names by pseudonyms, retries, and records the cost. If it cannot take one of these
precautions, it makes no call.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from cm_core.config.home import Home
from cm_core.config.settings import CLAUDE_CODE, Role
from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.providers import claude_program, cost_ledger, daily_calls, embedding_inputs, pseudonym_key, reply_schemas
from cm_core.providers.remote import Failure, Fault, Reply, cut_prompts
from cm_core.text import dates, encoding, llm_replies
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import without_private
from cm_core.text.privacy.pseudonyms import Pseudonyms

# The seconds before each retry. A server may ask for a longer pause, but beyond the longest we give up instead.
_RETRY_PAUSES = (0.5, 1.5)
_LONGEST_PAUSE = 15

# A text is not divided for an embedder into parts that are shorter than this.
_SHORTEST_PART = 100

# What the user can do about a fault, if the server is their own.
_REMEDIES: dict[str, str] = {
    Fault.TIMEOUT: "Raise timeout_seconds in [{role}], or for a model that thinks set thinking = false",
    Fault.TOO_LONG: "Give the server a larger one, with OLLAMA_CONTEXT_LENGTH or llama.cpp's --ctx-size",
    Fault.CUT_OFF: "The model may be repeating itself, or the server's context may be too small",
    Fault.NOT_JSON: 'A small model may need force_json = true in [{role}], with provider = "openai"',
    Fault.ONLY_THOUGHT: "Name a model in [{role}] that can do without, or give the server a larger context",
}

# Makes one request. It takes what gives access to the provider: the API key, or the path of Claude Code.
_Send = Callable[[str], Reply]


class OverLimit(Unavailable):
    """No call was made, because the month's budget or the day's calls are used up."""


class UnusableReply(Unavailable):
    """The model was reached and paid, but it refused, or did not answer as it was asked to."""


class _OnlyThought(UnusableReply):
    """The model has thought until no room was left for its answer."""


class TooLong(Unavailable):
    """The server has refused the text for its length, or has read only a part of it. A shorter one may work."""


@dataclass(frozen=True)
class Passage:
    id: str
    text: str
    private: bool


class Gateway:
    """Calls the provider of one role. Every method raises Unavailable if it has no usable result.

    `people` returns the names to hide, and the costs are booked to `workspace`. Calls `in_background` have a daily
    limit of their own, and always stop at the month's budget, since nobody would read a warning.
    """

    def __init__(
        self,
        home: Home,
        role: Role,
        workspace: str,
        people: Callable[[], Iterable[str]],
        *,
        in_background: bool = False,
    ) -> None:
        assert role.provider != "local", "a local judge's text must not be sent anywhere"
        self.role = role
        self.warnings: list[Notice] = []
        self._home = home
        self._workspace = workspace
        self._people = people
        self._in_background = in_background
        self._pseudonyms: Pseudonyms | None = None

    def chat(
        self,
        purpose: str,
        key: str,
        texts: Mapping[str, str],
        passages: Sequence[Passage] = (),
        most_tokens: int = 2000,
    ) -> dict[str, Any]:
        """Asks the model, and returns the JSON object in its reply that has `key`.

        `purpose` names a file in prompts/. Each of the `texts` is sent in a tag of its name. Passages are sent with
        numbers from 1, and not with their ids.
        """
        if any(passage.private for passage in passages):
            raise Unavailable(f"{self._name} was not asked, because a passage is private")
        parts = [_tagged(name, self._safe(text)) for name, text in texts.items()]
        for number, passage in enumerate(passages, 1):
            parts.append(_tagged("passage", self._safe(passage.text), attributes=f' number="{number}"'))

        def send(role: Role, access: str) -> Reply:
            reply = _send_chat(role, access, purpose, "\n\n".join(parts), most_tokens)
            if reply.exceeds_limit:
                self._warn(Notice(Code.REPLY_LIMIT_IGNORED, model=role.model, limit=most_tokens))
            answer = llm_replies.object_in(reply.value, key)
            fault = reply.fault
            if not fault and not answer:
                fault = Fault.NOT_JSON
            return replace(reply, value=answer, fault=fault)

        try:
            answer = self._call(purpose, partial(send, self.role))
        except _OnlyThought:
            if not self.role.thinking:
                raise
            answer = self._call_without_thinking(purpose, send)
        return dict(self._with_real_names(answer))

    def embed(self, texts: Sequence[str], prefix: str = "") -> list[list[float]]:
        """Returns a vector for each text, with the prefix before it. The caller has to leave private notes out."""
        inputs = [embedding_inputs.as_input(self._safe(text)) for text in texts]
        vectors: list[list[float]] = []
        for batch in embedding_inputs.batches(inputs, prefix):
            vectors += self._embed_batch(batch, prefix)
        return vectors

    def transcribe(self, audio: bytes, media_type: str) -> str:
        if not self.role.send_audio:
            raise Unavailable("speech cannot be masked, so it is sent only with send_audio = true in [transcriber]")
        text = self._call("transcribe", partial(_send_audio, self.role, audio=audio, media_type=media_type))
        return encoding.clean(text)

    @property
    def _name(self) -> str:
        return f"the {self.role.name} {self.role.model}"

    def _warn(self, warning: Notice) -> None:
        """One warning of a kind is enough, however many calls there are."""
        self.warnings[:] = [earlier for earlier in self.warnings if earlier.code is not warning.code]
        self.warnings.append(warning)

    def _call_without_thinking(self, purpose: str, send: Callable[[Role, str], Reply]) -> Any:
        # For the later calls too, which would go the same way.
        self.role = replace(self.role, thinking=False)
        try:
            answer = self._call(purpose, partial(send, self.role))
        except _OnlyThought:
            raise
        except Unavailable as error:
            raise type(error)(f"{self._name} spent its reply on thinking. Asked without, {reason(error)}") from error
        self._warn(Notice(Code.ASKED_WITHOUT_THINKING, role=self.role.name))
        return answer

    def _embed_batch(self, texts: list[str], prefix: str) -> list[list[float]]:
        """A text that the server finds too long is singled out, and gets the sum of the vectors of its halves."""
        try:
            inputs = [prefix + text for text in texts]
            return list(self._call("embed", partial(_send_texts, self.role, texts=inputs)))
        except TooLong:
            if len(texts) > 1:
                middle = len(texts) // 2
                return self._embed_batch(texts[:middle], prefix) + self._embed_batch(texts[middle:], prefix)
            middle = len(texts[0]) // 2
            if middle < _SHORTEST_PART:
                raise
            first, second = self._embed_batch([texts[0][:middle], texts[0][middle:]], prefix)
            return [[one + other for one, other in zip(first, second, strict=False)]]

    def _safe(self, text: str) -> str:
        """The text without private spans and secrets, and with pseudonyms for people."""
        if self._pseudonyms is None:
            with self._precaution("people's names cannot be hidden"):
                self._pseudonyms = Pseudonyms(pseudonym_key.of(self._home), self._people())
        return self._pseudonyms.hide(without_secrets(text))

    def _with_real_names(self, value: Any) -> Any:
        """Puts the names back for the pseudonyms, everywhere in a JSON value."""
        if isinstance(value, dict):
            return {name: self._with_real_names(item) for name, item in value.items()}
        if isinstance(value, list):
            return [self._with_real_names(item) for item in value]
        if isinstance(value, str) and self._pseudonyms:
            return self._pseudonyms.restore(encoding.clean(value))
        return value

    def _call(self, purpose: str, send: _Send) -> Any:
        """Checks the budget, makes the request and records it. Returns the reply's value."""
        access = self._claude_program() if self.role.provider == CLAUDE_CODE else self._api_key()
        with self._precaution("its cost cannot be logged"):
            cost_ledger.check_writable(self._home)
            self._check_budget()
        self._count_call()
        reply = _send_with_retries(partial(send, access), self._may_try_again)
        self._log(purpose, reply)
        if reply.fault:
            message = f"{self._name} failed: {reply.fault}"
            if self.role.base_url and reply.fault in _REMEDIES:
                message += ". " + _REMEDIES[reply.fault].format(role=self.role.name)
            raise _error_type(reply)(message)
        return reply.value

    def _count_call(self) -> None:
        """Counts a request against each daily limit that applies. Raises OverLimit if one has been reached."""
        with self._precaution("today's calls cannot be counted"):
            limits = self._daily_limits()
            # All are looked at first, so that one which is reached does not use up the other.
            reached = [limit for limit in limits if daily_calls.used(self._home, limit) >= limit.calls]
            if not reached:
                reached = [limit for limit in limits if not daily_calls.take(self._home, limit)]
        if reached:
            raise OverLimit(f"{self._name} was not asked, because {reached[0].explanation}")

    def _daily_limits(self) -> list[daily_calls.Limit]:
        settings = self._home.settings()
        limits = []
        if self._in_background:
            limits.append(daily_calls.of_background(settings))
        if self.role.provider == CLAUDE_CODE:
            limits.append(daily_calls.of_claude_code(settings))
        return limits

    def _may_try_again(self) -> bool:
        try:
            self._count_call()
        except Unavailable:
            return False
        return True

    def _claude_program(self) -> str:
        program = claude_program.find(self.role)
        if not program:
            raise Unavailable(
                f"{self._name} needs Claude Code, which was not found. "
                f"Install it, or give its path as command in [{self.role.name}]"
            )
        return program

    def _api_key(self) -> str:
        variable = self.role.key_variable
        if not variable:
            # A server of one's own gets no key unless one is named for it. The SDKs insist on some text.
            return "none"
        api_key = os.environ.get(variable, "").strip()
        if not api_key:
            raise Unavailable(f"{self._name} needs a key in {variable}")
        return api_key

    def _check_budget(self) -> None:
        settings = self._home.settings()
        spent = cost_ledger.spent(self._home)
        budget = settings.costs_budget
        if spent < budget:
            return
        if settings.costs_stop or self._in_background:
            raise OverLimit(
                f"{self._name} was not asked, because this month's calls have cost {spent:.2f} EUR, "
                f"and the budget is {budget:g} EUR"
            )
        self._warn(Notice(Code.CALLED_OVER_BUDGET, spent=spent, budget=budget))

    def _log(self, purpose: str, reply: Reply) -> None:
        call = cost_ledger.Call(
            at=dates.stamp(datetime.now(UTC)),
            workspace=self._workspace,
            purpose=purpose,
            model=self.role.model,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cost=cost_ledger.cost(self.role, reply.input_tokens, reply.output_tokens, reply.cost, reply.seconds),
            failure=reply.fault,
        )
        try:
            cost_ledger.append(self._home, call)
        except OSError as error:
            self.warnings.append(Notice(Code.COST_NOT_LOGGED, reason=reason(error)))

    @contextmanager
    def _precaution(self, consequence: str) -> Iterator[None]:
        """Turns a failure of what must precede a call into the reason why no call is made."""
        try:
            yield
        except OverLimit:
            raise
        except (ContextMemoryError, OSError) as error:
            raise Unavailable(f"{self._name} was not asked, because {consequence} ({reason(error)})") from error


def without_secrets(text: str) -> str:
    """Removes private spans and masks secrets. Call it before cutting a text up, since no piece would show them."""
    public = without_private(encoding.clean(text))
    masked, _ = secrets.mask(public)
    return masked


def prompt(name: str) -> str:
    """The text of prompts/NAME.md, with that of rubric.md in the place of `{rubric}`."""
    file = Path(__file__).parent / "prompts" / f"{name}.md"
    text = file.read_text(encoding="utf-8")
    if "{rubric}" in text:
        return text.replace("{rubric}", prompt("rubric"))
    return text


def _error_type(reply: Reply) -> type[Unavailable]:
    if reply.fault is Fault.TOO_LONG:
        return TooLong
    if reply.fault is Fault.ONLY_THOUGHT:
        return _OnlyThought
    is_fault_of_model = reply.input_tokens and reply.fault is not Fault.PERHAPS_CUT
    return UnusableReply if is_fault_of_model else Unavailable


# An SDK is slow to import, so each of these three loads only the one that it needs.


def _send_chat(role: Role, access: str, purpose: str, text: str, most_tokens: int) -> Reply:
    instructions = prompt("common") + "\n" + prompt(purpose)
    if role.provider == CLAUDE_CODE:
        from cm_core.providers.remote import claude_code

        return claude_code.chat(role, access, instructions, text, most_tokens)
    if role.provider == "anthropic":
        from cm_core.providers.remote import anthropic_api

        ask = partial(anthropic_api.chat, role, access, instructions)
    else:
        from cm_core.providers.remote import openai_api

        schema = reply_schemas.BY_PURPOSE[purpose] if role.force_json else None
        ask = partial(openai_api.chat, role, access, instructions, schema=schema)
    if role.base_url:
        return cut_prompts.checked(ask, instructions, text, most_tokens)
    return ask(text, most_tokens)


def _send_texts(role: Role, api_key: str, texts: list[str]) -> Reply:
    """The settings allow no other API for an embedder."""
    from cm_core.providers.remote import openai_api

    return openai_api.embed(role, api_key, texts)


def _send_audio(role: Role, api_key: str, audio: bytes, media_type: str) -> Reply:
    """The settings allow no other API for a transcriber."""
    from cm_core.providers.remote import openai_api

    return openai_api.transcribe(role, api_key, audio, media_type)


def _send_with_retries(send: Callable[[], Reply], may_try_again: Callable[[], bool]) -> Reply:
    """Returns the reply. A failure that remains is returned as its fault."""
    pauses = list(_RETRY_PAUSES)
    while True:
        try:
            return send()
        except Failure as failure:
            asked_pause = failure.retry_after or 0
            is_hopeless = not failure.is_temporary or not pauses or asked_pause > _LONGEST_PAUSE
            if is_hopeless or not may_try_again():
                return Reply(value=None, input_tokens=0, fault=failure.fault, seconds=0)
            time.sleep(max(asked_pause, pauses.pop(0)))


def _tagged(name: str, text: str, attributes: str = "") -> str:
    # The text must not be able to close its tag.
    inert = text.replace(f"</{name}", "‹/")
    return f"<{name}{attributes}>\n{inert}\n</{name}>"
