"""The transcripts of `bench/transcripts.py`, with the lines that only tests need.

To run hooks too, use `Transcript.of(conversation)` with a `Conversation`.
"""

import uuid

from bench import transcripts
from cm_core.config.home import Home
from cm_core.store import dialogue, steps
from cm_core.store.workspace import Workspace
from support.disk import folder_of

REJECTED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, "
    "the new_string was NOT written to the file). STOP what you are doing and wait for the user to tell you how to "
    "proceed."
)


class Transcript(transcripts.Transcript):
    @classmethod
    def of(cls, conversation, **options):
        return cls(conversation.transcript.parent, conversation.cwd, id=conversation.id, **options)

    def rejected(self, name, **arguments):
        return self.result(self.call(name, **arguments), REJECTED, is_error=True, details="User rejected tool use")

    def todos(self, *, open=(), done=()):
        items = [{"content": text, "status": "completed", "activeForm": text} for text in done]
        items += [{"content": text, "status": "pending", "activeForm": text} for text in open]
        return self.result(self.call("TodoWrite", todos=items), "Todos have been modified successfully.")

    def subagent(self, prompt):
        """Starts a subagent, and returns its own transcript. End it with `report`."""
        agent = Transcript(self.file.parent, self.cwd, id=self.id, branch=self.branch)
        agent.agent_id = f"a{uuid.uuid4().hex[:16]}"
        agent.file = self.file.with_suffix("") / "subagents" / f"agent-{agent.agent_id}.jsonl"
        agent.call_id = self.call("Agent", description="Look into it", prompt=prompt, subagent_type="general-purpose")
        agent.time = self.time
        return agent.user(prompt)

    def report(self, agent, text):
        """Ends a subagent that has run in the foreground."""
        agent.assistant(text)
        self.time = agent.time
        blocks = [{"type": "text", "text": text}]
        details = {"status": "completed", "agentId": agent.agent_id, "content": blocks}
        trailer = {"type": "text", "text": f"agentId: {agent.agent_id} (use SendMessage to continue this agent)"}
        return self.result(agent.call_id, [*blocks, trailer], details=details)


def stored_steps(memory, conversation):
    """The steps that a workspace has of a conversation."""
    folder = folder_of(memory)
    workspace = Workspace.open(Home.find(folder.parent), folder.name)
    return steps.read(workspace, dialogue.stem_of(conversation))
