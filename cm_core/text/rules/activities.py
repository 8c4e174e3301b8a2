"""What developers do, in English and German words, and the programs and files with which they do it."""

import re
from dataclasses import dataclass

# The programs of one line do the same job. So a rule that chooses one of them concerns a call of any other.
ALTERNATIVES = (
    ("dependencies", ("pip", "uv", "poetry", "pipenv", "conda", "pdm")),
    ("dependencies", ("npm", "yarn", "pnpm", "bun")),
    ("formatting", ("black", "ruff", "autopep8", "yapf")),
    ("formatting", ("flake8", "pylint", "ruff")),
    ("formatting", ("isort", "ruff")),
    ("formatting", ("prettier", "biome")),
    ("formatting", ("eslint", "biome", "oxlint")),
    ("testing", ("pytest", "unittest", "nosetests")),
    ("testing", ("jest", "vitest", "mocha")),
    ("testing", ("cypress", "playwright")),
    ("containers", ("docker", "podman")),
    ("infrastructure", ("terraform", "tofu", "pulumi")),
    ("building", ("gradle", "mvn")),
    ("building", ("make", "just")),
    ("building", ("webpack", "vite")),
    ("typing", ("mypy", "pyright")),
    ("searching", ("grep", "rg")),
    ("searching", ("find", "fd")),
)
_OTHER_PROGRAMS = """
alembic ansible ansible-playbook apt aws az bazel brew bundle cargo cap chmod chown cmake composer crontab curl dd
deno docker-compose dotnet firebase flutter fly flyctl gcloud gem gh git go gofmt gradlew helm heroku kamal kill
killall kubectl mix mongosh mvnw mysql netlify node npx pip3 pipx pkill pre-commit prisma psql python python3 rails
rake redis-cli rm rspec rsync rubocop rustfmt scp sed sqlite3 ssh sudo systemctl tox tsc twine vercel virtualenv wget
"""
PROGRAMS = frozenset(_OTHER_PROGRAMS.split()).union(*(programs for _, programs in ALTERNATIVES))
# These are also plain words, and count as a program only where a sentence uses them as one.
AMBIGUOUS = frozenset(["black", "bundle", "cap", "find", "fly", "go", "just", "kill", "make", "mix", "node", "python"])
SPOKEN_NAMES = {"maven": "mvn", "ripgrep": "rg", "opentofu": "tofu", "homebrew": "brew", "capistrano": "cap"}

_SUBCOMMANDS = """
add amend apply audit branch build check checkout cherry-pick ci clean clippy commit compose config create delete deploy
destroy dev down downgrade drop edit exec fetch fix flushall flushdb fmt format freeze generate get import init install
lint lock login merge migrate mod plan pr prune publish pull push rebase release remove reset restart restore revert rm
rollout run scale s3 start stash state stop switch sync system tag test tidy uninstall up update upgrade upload vet
volume
"""
SUBCOMMANDS = frozenset(_SUBCOMMANDS.split())

# Spellings of an argument that mean the same.
SAME_ARGUMENTS = (
    ("--force", "-f"),
    ("--global", "-g"),
    ("--volumes", "-v"),
    ("--all", "-A"),
    ("install", "i"),
    ("main", "master"),
)

INSTALLERS = "pip|uv|poetry|pipenv|pdm|conda|npm|yarn|pnpm|bun|cargo|go|gem|bundle|composer add|install|i|get|require"
_SCRIPT_RUNNERS = "npm|yarn|pnpm|bun|make|just|cargo|go|gradle|mvn|dotnet|mix|rake"
_MAIN = r"(?:main|master|trunk|hauptzweig)\b"
_TEST_FILES = ("tests/", "test/", "__tests__/", "test_*", "*_test.*", "*.test.*", "*.spec.*", "*_spec.*")
_SECRET_FILES = ("*.env", ".env.local", ".env.prod*", "*.pem", "*.key", "secrets*", "credentials*")


@dataclass(frozen=True)
class Activity:
    """`wording` is a regular expression for the start of a word in lower case. The rest are patterns of `calls.py`."""

    subject: str
    wording: str
    commands: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


# The more specific come first, and the words that one has matched are not offered to the rest.
ACTIVITIES = (
    Activity(
        "pushing",
        r"force.?push\w*|push\w* (?:\w+ )?(?:force|forciert|erzwing)\w*|(?:force|erzw[iu]ngen)\w* (?:\w+ )?push\w*",
        ("git push --force|-f|--force-with-lease|+*",),
    ),
    Activity(
        "rewriting history",
        r"rewrit\w* (?:\w+ ){0,2}history|histor\w+ (?:\w+ ){0,2}um(?:ge|zu)?schr\w+",
        ("git rebase|filter-branch|filter-repo", "git commit --amend", "git push --force|-f|--force-with-lease"),
    ),
    Activity(
        "committing",
        r"(?:skip|bypass|disabl|umgeh|überspring)\w* (?:[\w-]+ ){0,2}hooks?|hooks? (?:\w+ ){0,2}(?:umgeh|überspr)\w+",
        ("git commit --no-verify|-n", "git push --no-verify"),
    ),
    Activity(
        "pushing",
        rf"(?:ge)?push\w*(?=.{{0,40}}\b{_MAIN})|{_MAIN}.{{0,40}}?push\w*",
        ("git push main|master|trunk",),
    ),
    Activity(
        "committing",
        rf"commit\w*(?=.{{0,40}}\b{_MAIN})|{_MAIN}.{{0,40}}?commit\w*",
        ("git commit main|master|trunk", "git push main|master|trunk"),
    ),
    Activity("amending", r"amend\w*(?: \w+){0,3}", ("git commit --amend",)),
    Activity("rebasing", r"(?:ge)?rebas\w+", ("git rebase", "git pull --rebase")),
    Activity("resetting", r"hard.reset\w*|reset\w* hard", ("git reset --hard",)),
    Activity("stashing", r"stash\w*", ("git stash",)),
    Activity("merging", r"merge.commits?|(?:ge)?merg(?:e|es|ed|ing|en|t)\b", ("git merge", "gh pr merge")),
    Activity(
        "branching",
        r"(?:delet|remov|lösch)\w* (?:\w+ ){0,2}branch\w*|branch\w* (?:\w+ ){0,2}(?:ge)?lösch\w+",
        ("git branch -d|-D|--delete", "git push -d|--delete"),
    ),
    Activity(
        "branching",
        r"branch.?nam\w+|nam\w+ (?:\w+ )?branch\w*|(?:new|neue\w?|feature).branch\w*|^branches",
        ("git checkout -b", "git switch -c|--create"),
    ),
    Activity("pull requests", r"prs?\b|pull.requests?|merge.requests?", ("gh pr create", "glab mr create")),
    Activity("committing", r"(?:ge)?commit\w*|ein(?:ge|zu)?check\w+|check\w* in\b", ("git commit",)),
    Activity("pushing", r"(?:ge)?push(?:es|ed|ing|en|e|st|t)?\b", ("git push",)),
    Activity(
        "dropping data",
        r"(?:drop|truncat|wip|reset|lösch)\w* (?:\w+ ){0,3}(?:tab[el]+\w*|databases?|db\b|datenbank\w*)"
        r"|(?:tabelle|datenbank)\w* (?:\w+ ){0,3}(?:lösch|dropp|leer|zurücksetz)\w+",
        (
            "psql|mysql|sqlite3|mariadb *drop*table*|*drop*database*|*truncate*",
            "dropdb",
            "rails|rake db:drop|db:reset",
            "prisma migrate reset",
        ),
    ),
    Activity(
        "migrations",
        r"(?:run|appl|execut|führ)\w* (?:\w+ ){0,3}migration\w*|migration\w* (?:\w+ ){0,4}(?:ausf|laufen|einspiel)\w*",
        ("alembic upgrade|downgrade", "python|manage.py|prisma|flyway|knex|make migrate", "rails|rake db:migrate"),
    ),
    Activity("migrations", r"\w*migration\w*", (), ("migrations/", "migrate/", "alembic/versions/")),
    Activity(
        "deploying",
        r"deploy\w*|aus(?:ge|zu)?roll\w+",
        (
            "*deploy*",
            f"{_SCRIPT_RUNNERS}|kamal|cap|fly|flyctl|vercel|netlify|firebase|serverless|cdk|gcloud deploy|deploy:*",
            "bash|sh *deploy*",
            "kubectl apply",
            "helm install|upgrade",
        ),
    ),
    Activity(
        "releasing",
        r"publish\w*|releas\w+|veröffentlich\w+",
        ("npm|yarn|pnpm|cargo|uv|poetry publish", "twine upload", "gh release create", "git tag v*"),
    ),
    Activity(
        "dependencies",
        r"global\w* install\w*|install\w* (?:\w+ ){0,3}global\w*|globale\w? \w*pakete?",
        ("npm|pnpm install|i|add -g|--global", "yarn global", "sudo pip|pip3|npm install"),
    ),
    Activity(
        "lock files",
        r"lock.?(?:files?|datei\w*)",
        (),
        ("*.lock", "package-lock.json", "pnpm-lock.yaml", "go.sum"),
    ),
    Activity(
        "dependencies",
        r"(?:upgrad|updat|bump|aktualisier)\w* (?:\w+ ){0,2}(?:dependenc|deps|packages|pakete|abhängigk)\w*",
        ("npm|yarn|pnpm|bun|cargo|poetry|bundle|composer update|upgrade|up", "pip|uv -U|--upgrade"),
    ),
    Activity(
        "dependencies",
        r"dependenc\w+|deps\b|packages?\b|librar(?:y|ies)|abhängigkeit\w*|pakete?n?\b|bibliothek\w*|install\w*",
        (INSTALLERS,),
    ),
    Activity(
        "testing",
        r"(?:run|running|execut\w+|führe?|starte?) (?:\w+ ){0,3}(?:tests?|testsuite|specs)\b"
        r"|tests?\b(?: \w+){0,5} (?:run|ausf\w+|ausgef\w+|laufen|starten)\b|teste(?:n|t)?\b",
        (
            "pytest|unittest|jest|vitest|mocha|rspec|tox",
            "playwright|cypress test|run",
            f"{_SCRIPT_RUNNERS} test|test:*",
        ),
    ),
    Activity("testing", r"(?:unit.?)?tests?\b|testdatei\w*", (), _TEST_FILES),
    Activity("snapshots", r"snapshots?\b", ("jest|vitest -u|--updateSnapshot|--update",), ("*.snap",)),
    Activity(
        "generated files",
        r"(?:auto.?)?generated\b|generiert\w*",
        (),
        ("generated/", "__generated__/", "gen/", "*.generated.*", "*.gen.*", "*_pb2.py", "*.pb.go"),
    ),
    Activity("vendored files", r"vendored\b|third.party code", (), ("vendor/", "third_party/")),
    Activity("the changelog", r"change.?log\w*", (), ("CHANGELOG*",)),
    Activity("the readme", r"readme\b", (), ("README*",)),
    Activity("containers", r"dockerfiles?", (), ("Dockerfile*",)),
    Activity("building", r"makefiles?", (), ("Makefile",)),
    Activity(
        "ci",
        r"ci.(?:config|konfig|workflow|pipeline|file|datei)\w*|github.(?:actions|workflows)",
        (),
        (".github/workflows/", ".gitlab-ci.yml", ".circleci/", "Jenkinsfile"),
    ),
    Activity("secrets", r"secrets?\b|credentials?|api.keys?|passw[oö]r\w+|zugangsdaten", (), _SECRET_FILES),
    Activity(
        "the dev server",
        r"dev(?:elopment)?.?server\w*|entwicklungsserver",
        ("npm|yarn|pnpm|bun dev|start|serve", "python runserver", "vite|next dev", "uvicorn", "rails server|s"),
    ),
    Activity(
        "production",
        r"prod\b|production\b|produktiv\w*|produktion\w*",
        ("psql|mysql|mongosh|redis-cli|ssh|kubectl|helm|aws|terraform *prod|*prod-*|*prod.*|*prod_*|*production*",),
    ),
    Activity(
        "deleting files",
        r"(?:delet|remov|lösch)\w* (?:\w+ ){0,2}(?:files?|folders?|director\w+|anything|datei\w*|ordner|nichts)"
        r"|(?:datei\w*|ordner|nichts) (?:\w+ ){0,3}(?:ge)?lösch\w+",
        ("rm", "git rm|clean", "find -delete"),
    ),
    Activity("formatting", r"format(?:s|ted|ter|ting|ier\w+)?\b|lint\w*"),
    Activity("containers", r"container\w*"),
    Activity("typing", r"type.?check\w*"),
)

# The files that a rule about a language is about, if it says nothing more precise.
LANGUAGES = (
    (r"python|docstrings?|type.(?:hints|annotations)|typannotation\w*", ("*.py",)),
    (r"typescript", ("*.ts", "*.tsx")),
    (r"javascript", ("*.js", "*.jsx", "*.mjs")),
    (r"react|jsx", ("*.jsx", "*.tsx")),
    (r"rust", ("*.rs",)),
    (r"golang|go.(?:code|files?)", ("*.go",)),
    (r"java", ("*.java",)),
    (r"ruby", ("*.rb",)),
    (r"css|stylesheets?", ("*.css", "*.scss")),
    (r"sql", ("*.sql",)),
    (r"yaml", ("*.yml", "*.yaml")),
    (r"markdown", ("*.md",)),
    (r"(?:shell|bash).?s[ck]ripte?s?", ("*.sh",)),
)


def named_in(text: str) -> list[Activity]:
    """The activities of which a text speaks."""
    rest = text.lower()
    activities = []
    for activity in ACTIVITIES:
        rest, count = re.subn(rf"\b(?:{activity.wording})", " ", rest)
        if count:
            activities.append(activity)
    return activities
