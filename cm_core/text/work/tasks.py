"""Divides a coding conversation into its tasks, and finds the message in which each was concluded.

An *exchange* is a prompt with all that the agent said and did about it. A *task* is an exchange with those that follow
it up. In doubt an exchange follows up, since a guess must not be parted from the answer that refutes it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, zip_longest

from cm_core.model.results.conversations import Message
from cm_core.model.results.work import CHANGE, WorkStep
from cm_core.model.speakers import is_assistant, is_user
from cm_core.model.vocab import SUBAGENT
from cm_core.text import word_overlap
from cm_core.text.pasted import harness, sentences
from cm_core.text.work import cues, narration

_BARE_COMMAND = re.compile(r"/[\w:-]+\s*")
_NAME_OR_NUMBER = re.compile(r"\d|`|\w[_/.]\w|[a-z][A-Z]")

# Cues are looked for in this many characters at the start of a prompt, and of an answer.
_PROMPT_START = 200
_ANSWER_START = 1500
_MOST_OTHER_KEYWORDS_IN_CHORE = 3
# A prompt with fewer keywords has no subject of its own, and an answer with fewer explains nothing.
_LEAST_KEYWORDS_FOR_SUBJECT = 3
_LEAST_KEYWORDS_FOR_EXPLANATION = 5
# An exchange follows up if this share of its keywords stands in the task so far.
_LEAST_SHARED_KEYWORDS = 0.15
# Or this many, if it has no steps that could show whether it is about the same files.
_LEAST_SHARED_WITHOUT_FILES = 2
_EXCHANGES_COMPARED = 3
# Nearly every answer has one of these.
_WORDS_OF_ANY_ANSWER = frozenset(
    ("now", "added", "fixed", "changed", "done", "tests", "pass", "jetzt", "nun", "t", "s")
)


@dataclass
class Exchange:
    """`prompt` is None only where a conversation begins with the agent's words. `replies` has no narration."""

    prompt: Message | None
    replies: list[Message] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    steps: list[WorkStep] = field(default_factory=list)

    @property
    def request(self) -> str:
        return self.prompt.text[:_PROMPT_START] if self.prompt else ""

    @cached_property
    def answer(self) -> Message | None:
        """The last reply that explains something and is no guess, or else the last."""
        own_replies = [reply for reply in self.replies if reply.speaker != SUBAGENT]
        replies = own_replies or self.replies
        if not replies:
            return None
        for reply in reversed(replies):
            if _explains(reply):
                return replies[-1] if _is_guess(reply) else reply
        return replies[-1]

    @property
    def complains(self) -> bool:
        return bool(cues.COMPLAINT.search(self.request))

    @cached_property
    def retracts(self) -> bool:
        return any(cues.RETRACTION.search(reply.text[:_ANSWER_START]) for reply in self.replies)

    @property
    def is_chore(self) -> bool:
        """Whether it only tidies up. Running the tests can also bring the true cause to light."""
        return asks_for_chore(self.request) and not self.complains and not self.retracts

    def goes_on_about(self, earlier: "Exchange", error: str) -> bool:
        """Whether it may be about an error of an earlier exchange. A task can also hold a request on the side."""
        if self.complains or not _has_subject(self.request):
            return True
        return not self.keywords.isdisjoint(earlier.keywords | _keywords(error))

    @property
    def files(self) -> set[str]:
        return {step.path for step in self.steps if step.path}

    @property
    def changed(self) -> set[str]:
        return {step.path for step in self.steps if step.path and step.kind == CHANGE}

    @cached_property
    def keywords(self) -> set[str]:
        """Those of the prompt and the answer."""
        answer = self.answer.text[:_ANSWER_START] if self.answer else ""
        return _keywords(f"{self.request} {answer}")


@dataclass
class Task:
    exchanges: list[Exchange]

    @cached_property
    def prompt(self) -> Message | None:
        """The first that has a subject, since a conversation can open with "hi" or with a slash command."""
        prompts = [exchange.prompt for exchange in self.exchanges if exchange.prompt]
        with_subject = [prompt for prompt in prompts if _has_subject(prompt.text[:_ANSWER_START])]
        return next(iter(with_subject or prompts), None)

    @property
    def messages(self) -> list[Message]:
        messages = []
        for exchange in self.exchanges:
            messages += exchange.messages
        return messages

    @property
    def steps(self) -> list[WorkStep]:
        steps = []
        for exchange in self.exchanges:
            steps += exchange.steps
        return steps

    @cached_property
    def conclusion(self) -> Message | None:
        """The last answer that carries the task on. None if the agent has only announced things."""
        conclusion = None
        for exchange in self.exchanges:
            if conclusion is None or _carries_on(exchange, conclusion):
                conclusion = exchange.answer
        return conclusion

    @property
    def has_substance(self) -> bool:
        """Whether anything was changed or explained."""
        if self.conclusion and _explains(self.conclusion):
            return True
        return any(exchange.changed for exchange in self.exchanges)

    def overtaken(self) -> list[Message]:
        """The replies before the conclusion that it may refute: guesses, causes, and what was objected to."""
        overtaken = []
        standing: list[Message] = []
        for exchange in self.exchanges:
            if exchange.complains or exchange.retracts:
                overtaken += standing
                standing = []
            for reply in exchange.replies:
                if reply is self.conclusion:
                    return overtaken
                if exchange.retracts or _is_guess(reply) or _names_cause(reply):
                    overtaken.append(reply)
                else:
                    standing.append(reply)
        return overtaken

    def settled(self) -> list[Message]:
        """What holds beside the card: the user's later words, and the answers that the conclusion cannot refute."""
        overtaken_ids = {reply.id for reply in self.overtaken()}
        settled = []
        is_concluded = False
        for exchange in self.exchanges:
            answer = exchange.answer
            is_on_the_side = is_concluded or sentences.asks(exchange.request)
            is_concluded = is_concluded or answer is self.conclusion
            if exchange.is_chore:
                continue
            is_reaction = exchange.complains or cues.EVIDENCE.search(exchange.request)
            if exchange.prompt and exchange.prompt is not self.prompt and not is_reaction:
                settled.append(exchange.prompt)
            if answer and answer is not self.conclusion and answer.id not in overtaken_ids and is_on_the_side:
                settled.append(answer)
        return settled


def tasks_in(messages: Sequence[Message], steps: Sequence[WorkStep]) -> list[Task]:
    tasks: list[Task] = []
    for exchange in _exchanges(messages, steps):
        if tasks and _follows_up(exchange, tasks[-1]):
            tasks[-1].exchanges.append(exchange)
        else:
            tasks.append(Task([exchange]))
    return tasks


def without_filler(messages: Sequence[Message]) -> list[Message]:
    """Leaves out the agent's narration, and the client's own lines that the first release kept as the user's."""
    kept = []
    for message, following in zip_longest(messages, messages[1:]):
        if is_user(message.speaker):
            is_filler = not harness.without_harness(message.text) or bool(_BARE_COMMAND.fullmatch(message.text))
        else:
            is_midway = is_assistant(message.speaker) and following is not None and is_assistant(following.speaker)
            is_filler = _is_narration(message) or (is_midway and _is_slight(message))
        if not is_filler:
            kept.append(message)
    return kept


def _is_narration(message: Message) -> bool:
    is_by_agent = is_assistant(message.speaker) or message.speaker == SUBAGENT
    return is_by_agent and narration.is_narration(message.text)


def _is_slight(reply: Message) -> bool:
    """Between two tool calls, a few words that name nothing are narration, however they are put."""
    if _explains(reply) or _names_cause(reply) or cues.RETRACTION.search(reply.text):
        return False
    return not any(_NAME_OR_NUMBER.search(sentence) for sentence in narration.findings(reply.text))


def asks_for_chore(prompt: str) -> bool:
    """Whether a prompt asks only for what follows any task, as "commit and push" does."""
    if len(prompt) > _PROMPT_START or sentences.asks(prompt) or not cues.CHORE.search(prompt):
        return False
    return len(_keywords(cues.CHORE.sub("", prompt))) <= _MOST_OTHER_KEYWORDS_IN_CHORE


def asks_for_fact(text: str) -> bool:
    return sentences.asks(text) and bool(cues.ASKING_FOR_FACT.match(text))


def has_used_tools(messages: Sequence[Message]) -> bool:
    """Whether the messages show that by themselves: the assistant announces a step, and then speaks again."""
    return any(is_assistant(later.speaker) and _is_narration(earlier) for earlier, later in pairwise(messages))


def _exchanges(messages: Sequence[Message], steps: Sequence[WorkStep]) -> list[Exchange]:
    exchanges: list[Exchange] = []
    exchange_of: dict[str | None, Exchange] = {}
    telling_ids = {message.id for message in without_filler(messages)}
    for message in messages:
        is_prompt = is_user(message.speaker) and message.id in telling_ids
        if is_prompt or not exchanges:
            exchanges.append(Exchange(message if is_prompt else None))
        exchanges[-1].messages.append(message)
        if not is_prompt and message.id in telling_ids:
            exchanges[-1].replies.append(message)
        exchange_of[message.message_id] = exchanges[-1]
    if exchanges:
        for step in steps:
            exchange = exchange_of.get(step.after) or _under_way_at(step.at, exchanges)
            exchange.steps.append(step)
    return exchanges


def _under_way_at(moment: str, exchanges: list[Exchange]) -> Exchange:
    """For a step whose message has not been kept."""
    for exchange in reversed(exchanges):
        if exchange.messages[0].at <= moment:
            return exchange
    return exchanges[0]


def _follows_up(exchange: Exchange, task: Task) -> bool:
    previous = task.exchanges[-1]
    if exchange.retracts or not any(earlier.answer for earlier in task.exchanges):
        return True
    if cues.NEW_SUBJECT.search(exchange.request):
        return False
    if exchange.complains or exchange.is_chore or cues.GOING_ON.search(exchange.request):
        return True
    if not _has_subject(exchange.request) or not any(_has_subject(earlier.request) for earlier in task.exchanges):
        return True
    if previous.answer and _is_guess(previous.answer) and not sentences.asks(exchange.request):
        return True
    if _tells_more(exchange, previous):
        return True
    return _shares_subject(exchange, task.exchanges[-_EXCHANGES_COMPARED:])


def _tells_more(exchange: Exchange, previous: Exchange) -> bool:
    """Whether a prompt states something about the last answer. It can refute that in wholly other words."""
    if cues.REQUEST.search(exchange.request) or sentences.asks(exchange.request):
        return False
    if cues.EVIDENCE.search(exchange.request) or not _keywords(exchange.request).isdisjoint(previous.keywords):
        return True
    # After a diagnosis with no change, the problem is still open.
    answer = previous.answer.text[:_ANSWER_START] if previous.answer else ""
    is_settled = previous.changed or cues.DONE.search(answer) or asks_for_fact(previous.request)
    return not is_settled


def _shares_subject(exchange: Exchange, earlier_exchanges: list[Exchange]) -> bool:
    """Whether it has many of their words, or a file and some word. Many tasks go through the same few files."""
    keywords: set[str] = set()
    files: set[str] = set()
    for earlier in earlier_exchanges:
        keywords |= earlier.keywords
        files |= earlier.changed or earlier.files
    shared_keywords = exchange.keywords & keywords
    if len(shared_keywords) >= _LEAST_SHARED_KEYWORDS * len(exchange.keywords):
        return True
    if sentences.asks(exchange.request) and not exchange.changed:
        return bool(shared_keywords)
    is_known_to_differ = exchange.files and exchange.files.isdisjoint(files)
    if is_known_to_differ:
        return False
    return len(shared_keywords) >= (1 if exchange.files else _LEAST_SHARED_WITHOUT_FILES)


def _carries_on(exchange: Exchange, conclusion: Message) -> bool:
    """Whether the exchange's answer says more about how the task ended than the conclusion so far."""
    answer = exchange.answer
    if answer is None:
        return False
    if exchange.complains or exchange.retracts:
        return True
    if exchange.is_chore:
        return _is_guess(conclusion) and _names_cause(answer)
    if sentences.asks(exchange.request) and not exchange.changed:
        # A question on the side does not end the task. One such as "Why only on Mondays?" can.
        return _names_cause(answer) or not _explains(conclusion)
    return _explains(answer) or not _explains(conclusion)


def _has_subject(prompt: str) -> bool:
    return len(_keywords(prompt)) >= _LEAST_KEYWORDS_FOR_SUBJECT


def _explains(reply: Message) -> bool:
    told = " ".join(narration.findings(reply.text[:_ANSWER_START]))
    return len(_keywords(told)) >= _LEAST_KEYWORDS_FOR_EXPLANATION


def _is_guess(reply: Message) -> bool:
    return bool(cues.HEDGE.search(reply.text[:_ANSWER_START]))


def _names_cause(reply: Message) -> bool:
    return bool(cues.CAUSE.search(reply.text[:_ANSWER_START]))


def _keywords(text: str) -> set[str]:
    return word_overlap.keyword_starts(text, ignored=_WORDS_OF_ANY_ANSWER)
