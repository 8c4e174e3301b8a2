"""Every kind of step, and how often it is taken."""

from collections.abc import Callable

from bench.machines import commands, forgetting, hand_work, syncing
from bench.machines.machine import HAS_REVIEW, Machine
from bench.machines.review import answering, filling
from bench.machines.world import World

Step = Callable[[World, Machine], None]

WEIGHTS: dict[Step, float] = {
    commands.add: 7,
    commands.episode: 1.5,
    commands.update: 4,
    commands.append: 8,
    commands.make_private: 2,
    commands.make_public: 1,
    commands.supersede: 2.5,
    commands.merge: 2.5,
    commands.insight: 3,
    commands.relate: 2,
    commands.delete: 2,
    commands.restore: 3,
    commands.restore_to: 2.5,
    forgetting.forget: 4,
    syncing.sync: 20,
    syncing.go_offline: 1.5,
    syncing.backup: 1.5,
    syncing.restore_backup: 1.5,
    hand_work.write_in_obsidian: 6,
    hand_work.leave_empty_file: 0.5,
    hand_work.write_runbook: 2,
    hand_work.replace_by_look_alike: 4,
    hand_work.edit: 4,
    hand_work.delete_file: 1,
    hand_work.rename: 3,
    hand_work.rename_and_extend: 4,
    hand_work.copy_file: 2,
    hand_work.type_private: 2,
    hand_work.remove_private_line: 0.5,
    hand_work.write_in_ignored_folder: 1.5,
    hand_work.ignore_note: 1,
    hand_work.commit: 1,
}
REVIEW_WEIGHTS: dict[Step, float] = {
    filling.state_fact: 2.5,
    filling.change_fact: 5,
    filling.repeat_fact: 2.5,
    filling.save_rule: 2.5,
    filling.switch_guard_on: 2,
    filling.say_rule: 2,
    filling.forget_said_rule: 1,
    answering.accept: 9,
    answering.dismiss: 4,
    answering.undo: 4,
}
if HAS_REVIEW:
    WEIGHTS |= REVIEW_WEIGHTS
# Whether these are allowed depends on relations between notes, which the ledger does not follow.
MAY_BE_REFUSED = (commands.merge, commands.supersede, commands.insight)
