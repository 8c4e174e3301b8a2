"""Which rules say the same, which the opposite, and which only look so."""

import pytest

from cm_core.text.rules.stance import is_repeat, is_reversal, is_stated_in, stance_of

REPEATS = [
    ("We use uv here, never pip.", "Never use pip in this repo."),
    ("We use uv here, never pip.", "I told you, always use uv instead of pip!"),
    ("We use uv here, never pip.", "Wir nutzen hier uv, kein pip."),
    ("We use uv here, never pip.", "Don't run pip install in this project, it's uv only."),
    ("Always use pnpm.", "we use pnpm in this repo, not npm"),
    ("Always use pnpm, never npm.", "Remember: pnpm is our package manager, npm is banned."),
    ("Never push to main.", "Don't ever push directly to master."),
    ("Never push to main.", "Niemals direkt auf main pushen."),
    ("Never force-push.", "No force pushes in this repo, ever."),
    ("Always run the tests before committing.", "Never commit without running the tests."),
    ("Always run the tests before committing.", "Vor jedem Commit bitte die Tests laufen lassen."),
    ("Always write commit messages in English.", "Commit-Messages bitte immer auf Englisch."),
    ("Don't add dependencies without asking.", "Always ask me before adding a new package."),
    ("Stop using emojis.", "No emojis, ever."),
    ("Keep your answers short.", "I prefer concise replies."),
    ("Never edit generated files.", "Don't touch the generated files, because they get overwritten."),
    ("Never drop tables here. Rename them and wait a week.", "We never drop a table in this project."),
    ("Never mock the database in tests.", "Tests must never mock the db."),
    ("We use uv here, never pip.", "Don't ever run pip install in this repo."),
    ("We use uv here, never pip.", "Again: no pip in this project, the lockfile breaks."),
    ("We use uv here, never pip.", "Always install Python packages with uv."),
    ("Always use pnpm in this repo.", "As I said, it's pnpm for everything here, never npm or yarn."),
    ("Never commit directly to main.", "Please don't ever commit to main, always open a PR."),
    ("Never commit directly to main.", "I told you before, no commits on main."),
    ("Always use tabs for indentation.", "We indent with tabs here, not spaces."),
    ("Always answer in German.", "Antworte bitte immer auf Deutsch."),
    ("Always answer in German.", "Remember to always reply to me in German."),
    ("Never commit secrets.", "Zugangsdaten bitte nie einchecken."),
    ("Always add type hints.", "Type hints are mandatory in this project."),
    ("Never edit files in vendor/ by hand.", "The vendor directory is off limits, never modify it."),
    ("Don't add comments to the code.", "Stop writing comments everywhere."),
    ("Always ask before deleting files.", "Never delete anything without asking me."),
    ("Never use console.log, use the logger.", "console.log is banned in this codebase."),
    ("Always run the linter before committing.", "Before every commit, make sure you lint."),
    ("Never deploy on Fridays.", "We don't do Friday deploys."),
    ("Always use conventional commits.", "Commits follow the conventional commits format here."),
    ("Never drop tables.", "Tabellen werden bei uns nie gelöscht."),
]
REVERSALS = [
    ("We use uv here, never pip.", "From now on use pip instead of uv."),
    ("We use uv here, never pip.", "We switched to poetry, so always use poetry from now on."),
    ("We use uv here, never pip.", "From now on pip is fine."),
    ("We use uv here, never pip.", "Ab jetzt nutzen wir pip, uv nicht mehr."),
    ("Always use npm.", "From now on we use pnpm."),
    ("Always use yarn for installing packages.", "Don't use yarn anymore."),
    ("Always indent with tabs.", "Ab jetzt immer mit Leerzeichen einrücken."),
    ("Always use tabs, never spaces.", "Actually, from now on use spaces for indentation, never tabs."),
    ("Never push to main.", "From now on you can push directly to main."),
    ("Always squash before merging.", "From now on never squash before merging."),
    ("Always squash commits before merging.", "Never squash commits from now on."),
    ("Always answer in German.", "From now on, reply in English."),
    ("Always write commit messages in English.", "From now on write commit messages in German, not English."),
    ("Lines are at most 80 characters in this repo.", "From now on lines are at most 120 characters."),
    ("We use Alembic for migrations.", "From now on we use Atlas for migrations."),
    ("Always add docstrings.", "Stop adding docstrings."),
    ("Always run the tests before committing.", "From now on don't run the tests before committing."),
    ("Never deploy on Fridays.", "Forget that rule, from now on deploying on Fridays is fine."),
]
UNRELATED = [
    ("Never push to main.", "Never push to production."),
    ("Never push to main.", "Always push when you finish."),
    ("Never push to main.", "Always rebase on main."),
    ("Never force-push to main.", "Never commit to main."),
    ("Always run the tests before committing.", "Always run the linter before committing."),
    ("Always write commit messages in English.", "Always write commit messages in the imperative."),
    ("Always write commit messages in English.", "Always answer in German."),
    ("Always use tabs in Go files.", "Always use spaces in YAML."),
    ("Always use pytest.", "Always run pytest with -x."),
    ("We use uv here, never pip.", "We use pnpm here, never npm."),
    ("Never edit the vendor folder.", "Never edit the migrations folder."),
    ("Always write tests.", "Never mock the database in tests."),
    ("Keep your answers short.", "Always use long variable names."),
    ("In tests, never use sleep.", "In the firmware, never use sleep."),
    ("Always ask before deleting files.", "Always ask before installing packages."),
    ("Never use var.", "Never use eval."),
    ("Always use English for code comments.", "Always use German for the user interface."),
    ("Keep files under 300 lines.", "Keep methods under 30 lines."),
    ("Once a PR is approved, don't push to it again.", "Never push from this laptop."),
    ("New packages go under libs/ and not packages/.", "New dependencies have to be cleared with me."),
    ("Frag immer, bevor du etwas löschst.", "Frag immer, bevor du etwas installierst."),
    ("Always use ruff.", "Always use mypy."),
    ("Always use type hints.", "Always use docstrings."),
    ("Always use pytest for tests.", "Always use factories in tests."),
    ("Always run the tests with pytest.", "Never run pytest with --pdb."),
    ("Always use docker.", "Never run docker system prune."),
]


@pytest.mark.parametrize(("earlier", "later"), REPEATS)
def test_a_rule_in_other_words_is_a_repeat(earlier, later):
    assert is_repeat(stance_of(earlier), stance_of(later))
    assert not is_reversal(stance_of(earlier), stance_of(later))


@pytest.mark.parametrize(("earlier", "later"), REVERSALS)
def test_the_opposite_is_a_reversal(earlier, later):
    assert is_reversal(stance_of(earlier), stance_of(later))


@pytest.mark.parametrize(("earlier", "later"), UNRELATED)
def test_another_rule_in_like_words_is_neither(earlier, later):
    assert not is_repeat(stance_of(earlier), stance_of(later))
    assert not is_reversal(stance_of(earlier), stance_of(later))
    assert not is_stated_in(stance_of(later), stance_of(earlier))


@pytest.mark.parametrize(
    ("rule", "note"),
    [
        ("we use uv here, never pip", "Python packages are installed with uv. Do not use pip."),
        ("never use pip here", "Use uv rather than pip for all Python dependency management"),
        ("Nie direkt auf main pushen.", "Changes go through pull requests: never push to main."),
        ("always run the tests before you commit", "The user wants the test suite to be run before every commit."),
    ],
)
def test_a_note_may_say_more_than_the_rule_that_it_states(rule, note):
    assert is_stated_in(stance_of(rule), stance_of(note))


@pytest.mark.parametrize("later", ["We switched from npm to pnpm.", "dont use npm use pnpm", "Lieber pnpm als npm."])
def test_a_move_to_another_program_reverses_the_rule_for_the_old_one(later):
    assert is_reversal(stance_of("Always use npm."), stance_of(later))
    assert not is_reversal(stance_of("Always use pnpm."), stance_of(later))
