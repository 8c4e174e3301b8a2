"""Chooses the rules and proposals that arrive with a prompt, and keeps the recalled hits from repeating them."""

from dataclasses import replace

from cm_core.model.errors import ContextMemoryError
from cm_core.model.results.search import Hit
from cm_core.model.vocab import MOST_HITS_WITH_PROMPT
from cm_core.ops.caller import Caller
from cm_core.ops.rules import preparing
from cm_core.store.local import hook_state
from cm_core.store.local.prepared_rules import UNCONFIRMED, Reminder, Statement
from cm_core.store.local.shown_rules import ShownProposals
from cm_core.store.local.work.budget import RULE, Budget
from cm_core.store.workspace import Workspace
from cm_core.text import quoting, word_overlap
from cm_core.text.privacy.private_spans import without_private
from cm_core.text.rules import detection

SUGGESTION = (
    "The user may just have laid down a lasting rule. If so, save it in their words as a note of type convention."
)

_MOST_RULES = 2
# Of the prompt's tokens, the rules get at most so many, and one line of theirs at most so many.
_TOKENS = 300
_TOKENS_PER_LINE = 100
# What stands around the lines: the tags, the opening sentence and the suggestion.
_TOKENS_FOR_FRAME = 80
# Two texts say the same if one has this share of the other's words.
_SAME_WORDS = 0.8
# A rule in the prompt is compared with so many notes, since the prompt waits for that.
_MOST_COMPARED = 10


class PromptRules:
    """The rules for one prompt."""

    def __init__(self, caller: Caller, workspace: Workspace, session: str, prompt: str, budget: Budget) -> None:
        self._caller = caller
        self._workspace = workspace
        self._session = session
        self._prompt = prompt
        self._budget = budget
        self._shown_proposals = ShownProposals(str(workspace.local), session)
        try:
            self._reminders = preparing.reminders(caller)
        except (ContextMemoryError, OSError) as error:
            # The hits can still arrive.
            hook_state.log_failure(caller.home, "Reading the rules", error)
            self._reminders = []
        # These two are worked out before the daemon is asked, which may use up all the time that is left.
        self._concerned = self._find_concerned()
        self._suggestion = self._find_suggestion()
        # What `join` has chosen.
        self.statements: list[Statement] = []

    def join(self, hits: list[Hit]) -> list[Hit]:
        """Chooses the rules, and records the proposals among them as arrived. Returns the hits that follow them."""
        reversed_rules = self._reversed_by_proposals()
        recalled_rules = [reversed_rules[hit.id] for hit in hits if hit.id in reversed_rules]
        hits = [hit for hit in hits if hit.id not in reversed_rules]
        hits = self._without_reversed_messages(hits, recalled_rules)
        hit_ids = {hit.id for hit in hits}
        concerned = [reminder for reminder in self._concerned if hit_ids.isdisjoint(reminder.ids)]
        rule_count = 0
        for reminder in recalled_rules + concerned:
            if rule_count < _MOST_RULES and self._take(reminder):
                rule_count += 1
        chosen_ids = {statement.id for statement in self.statements}
        rest: list[Hit] = []
        for hit in hits:
            is_needed_as_rival = any(hit.id in other.rivals for other in hits)
            if hit.id in chosen_ids and not is_needed_as_rival:
                continue
            # A later statement stands before the earlier one, so a cut at the end never leaves the earlier alone.
            if rule_count and len(rest) + rule_count >= MOST_HITS_WITH_PROMPT:
                break
            if shown := self._as_shown(hit, is_needed=is_needed_as_rival):
                rest.append(shown)
        return rest

    def lines(self) -> list[str]:
        return [_line(statement) for statement in self.statements]

    def suggestion(self) -> str:
        """Returns one line if the prompt lays down a rule that no note states yet, and otherwise an empty text."""
        return self._suggestion

    def _find_suggestion(self) -> str:
        stated_rules = detection.stated_rules(without_private(self._prompt))
        return "" if all(self._is_saved(sentence) for sentence in stated_rules) else SUGGESTION

    def _is_saved(self, sentence: str) -> bool:
        """Whether a note has these very words, or is among the closest to the prompt and says the same."""
        from cm_core.text.rules import stance

        words = word_overlap.sequence(sentence)
        if any(word_overlap.sequence(text) == words for text in _texts_of_notes(self._reminders)):
            return True
        stated = stance.stance_of(sentence)
        for text in _texts_of_notes(self._concerned)[:_MOST_COMPARED]:
            saved = stance.stance_of(text)
            if stance.is_stated_in(stated, saved) and not stance.is_reversal(saved, stated):
                return True
        return False

    def _reversed_by_proposals(self) -> dict[str, Reminder]:
        """Returns the rules that a search would bring without their reversal, by their id."""
        reversed_rules = {}
        for reminder in self._reminders:
            if not reminder.is_passage and any(later.proposal for later in reminder.statements[:-1]):
                reversed_rules[reminder.rule.id] = reminder
        return reversed_rules

    def _without_reversed_messages(self, hits: list[Hit], recalled: list[Reminder]) -> list[Hit]:
        """Leaves out each hit that quotes a proposal which the user has reversed, and adds its reversal to `recalled`.

        A hit that has rivals has brought the later statement along by itself.
        """
        kept = list(hits)
        for reminder in self._reminders:
            if reminder.reversed_message is None:
                continue
            message_id, text = reminder.reversed_message
            for hit in hits:
                is_reversed = hit.id == message_id and word_overlap.share_kept(text, hit.snippet) >= _SAME_WORDS
                if is_reversed and not hit.rivals and hit in kept:
                    kept.remove(hit)
                    recalled.append(reminder)
        return kept

    def _find_concerned(self) -> list[Reminder]:
        """Returns the rules and proposals that the prompt concerns, the closest first."""
        if not self._reminders:
            return []
        from cm_core.text.rules import subjects

        prompt_subjects = subjects.of_prompt(self._prompt)
        scored = []
        for reminder in self._reminders:
            # The agent has heard what the user said in this very session.
            is_from_this_session = reminder.rule.id.startswith(f"{self._session}#")
            closeness = subjects.closeness(reminder.subjects, prompt_subjects)
            if closeness and not is_from_this_session:
                scored.append((closeness, reminder))
        scored.sort(key=lambda pair: pair[0], reverse=True)
        return [reminder for _, reminder in scored]

    def _take(self, reminder: Reminder) -> bool:
        """Adds a reminder if it is new to the session and fits. Returns whether it did."""
        is_seen = not reminder.rule.proposal and self._budget.has_had(reminder.rule.id)
        chosen_texts = [statement.text for statement in self.statements]
        if is_seen or reminder.rule.text in chosen_texts or not self._shown_proposals.allows(reminder):
            return False
        new = [statement for statement in reminder.statements if statement.text not in chosen_texts]
        if any(statement.paths or statement.branch for statement in new):
            from cm_core.ops.project import caveats

            new = caveats.on_statements(caveats.checkout_of(self._caller, self._workspace), new)
        tokens = sum(quoting.tokens(_line(statement)) for statement in self.statements + new)
        most_tokens = min(_TOKENS, self._budget.tokens_left(RULE) - _TOKENS_FOR_FRAME)
        if tokens > most_tokens or not self._shown_proposals.record(new):
            return False
        self.statements += new
        return True

    def _as_shown(self, hit: Hit, *, is_needed: bool) -> Hit | None:
        """A hit that quotes a proposal is marked as unconfirmed, and counts as its one arrival in this session."""
        for reminder in self._reminders:
            proposal = reminder.rule
            if not proposal.proposal or hit.id not in reminder.ids:
                continue
            if word_overlap.share_kept(proposal.text, hit.snippet) < _SAME_WORDS and hit.id == proposal.id:
                # The hit is another part of that message.
                continue
            says_more = word_overlap.share_kept(hit.snippet, proposal.text) < _SAME_WORDS / 2
            if self._shown_proposals.was_shown(proposal) and not is_needed and not says_more:
                return None
            if not self._shown_proposals.was_shown(proposal) and not self._shown_proposals.allows(reminder):
                # It has stopped as a proposal, and is recalled like any other message.
                return hit
            self._shown_proposals.record([proposal])
            return replace(hit, speaker=f"{UNCONFIRMED}, {hit.speaker}")
        return hit


def _texts_of_notes(reminders: list[Reminder]) -> list[str]:
    return [reminder.rule.text for reminder in reminders if not reminder.rule.proposal]


def _line(statement: Statement) -> str:
    return quoting.line(statement.id, statement.date, statement.text, _TOKENS_PER_LINE, statement.label)
