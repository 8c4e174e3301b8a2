"""Splits a shell command line into the commands that it runs, and finds the files that those change.

It runs before every tool call, so it imports nothing: `shlex` needs `re`, which takes as long as Python's own start.
It reads what an agent plainly writes. Variables, aliases and scripts are not followed.
"""

# Only this much of a command line is read, not counting its here-documents.
_LONGEST_LINE = 50_000
# How many programs that run another one are looked through, as in `sudo env X=1 timeout 5 pip`.
_DEEPEST_NESTING = 6
_SEPARATORS = ";&|\n()`"
_KEYWORDS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{")
_SHELLS = ("sh", "bash", "zsh", "dash")

# The programs that run the rest of their arguments as a command, each with its options that take a value.
_WRAPPERS = {
    "sudo": ("-u", "-g"),
    "doas": ("-u",),
    "env": ("-u", "-C"),
    "time": (),
    "timeout": ("-s", "-k"),
    "nice": ("-n",),
    "nohup": (),
    "exec": (),
    "command": (),
    "watch": ("-n",),
    "xargs": ("-I", "-n", "-P", "-a", "-d"),
    "npx": ("-p",),
    "bunx": (),
    "uvx": ("--from", "--with"),
    "uv run": ("--with", "--python", "--project", "--group", "--extra"),
    "poetry run": (),
    "pipenv run": (),
    "pdm run": (),
    "pipx run": (),
    "bundle exec": (),
    "pnpm exec": (),
    "pnpm dlx": (),
    "python -m": (),
    "py -m": (),
}
_OTHER_NAMES = {"docker-compose": ["docker", "compose"], "gradlew": ["gradle"], "mvnw": ["mvn"], "apt-get": ["apt"]}
# These also go by a name with a version, such as pip3.11.
_VERSIONED = ("pip", "python")
_CHANGES_ALL_ITS_FILES = ("rm", "mv", "touch", "tee", "truncate", "unlink", "rmdir")
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c")


class Command:
    """One program with its arguments. `sudo pip install x` is two: one of `sudo`, and one of `pip`."""

    def __init__(self, words: list[str], whole: list[str]) -> None:
        self.program = words[0]
        self.arguments = words[1:]
        # All words, with those of the programs that run this one.
        self.whole = whole
        # The files into which its output is redirected.
        self.outputs: list[str] = []

    def operands(self) -> list[str]:
        """The arguments that are no options. For git, the first is its subcommand."""
        arguments = self.arguments
        if self.program == "git":
            arguments = _after_options(arguments, _GIT_OPTIONS_WITH_VALUE)
        return [argument for argument in arguments if not argument.startswith("-")]

    def changed_files(self) -> list[str]:
        """The files that it plainly writes, moves or removes."""
        operands = self.operands()
        if self.program in _CHANGES_ALL_ITS_FILES:
            return self.outputs + operands
        if self.program == "cp":
            return self.outputs + operands[-1:]
        if self.program == "git" and operands[:1] in (["rm"], ["mv"]):
            return self.outputs + operands[1:]
        edits_in_place = any(argument.startswith(("-i", "-pi", "--in-place")) for argument in self.arguments)
        if self.program in ("sed", "perl") and edits_in_place:
            # The first operand is the script.
            return self.outputs + operands[1:]
        return self.outputs


def commands_in(line: str, depth: int = 0) -> list[Command]:
    """The commands of a line, in their order."""
    commands = []
    for words, outputs in _Splitter(_without_here_documents(line)[:_LONGEST_LINE]).split():
        layers = _layers(words, depth)
        if outputs and not layers:
            # `> file` empties the file, and runs what the shell calls `:`.
            layers = [Command([":"], [])]
        if layers:
            layers[0].outputs = outputs
        commands += layers
    return commands


def program_words(word: str) -> list[str]:
    """The usual spelling of a program: `pip` for `.venv/bin/pip3`, and `docker compose` for `docker-compose`."""
    name = word.rpartition("/")[2].lower().removesuffix(".exe")
    without_version = name.rstrip("0123456789.")
    if without_version in _VERSIONED:
        return [without_version]
    return _OTHER_NAMES.get(name, [name])


def _layers(whole: list[str], depth: int) -> list[Command]:
    """The command of these words, then the one that it runs, and so on."""
    layers = []
    words = whole
    for _ in range(depth, _DEEPEST_NESTING):
        words = _from_program_on(words)
        if not words:
            break
        command = Command(program_words(words[0]) + words[1:], whole)
        layers.append(command)
        if script := _inline_script(command):
            return layers + commands_in(script, depth + 1)
        words = _wrapped_words(command)
    return layers


def _from_program_on(words: list[str]) -> list[str]:
    """Leaves out the shell's keywords and the assignments before a program."""
    for position, word in enumerate(words):
        name, equals, _ = word.partition("=")
        is_assignment = bool(equals) and name.isidentifier()
        if word not in _KEYWORDS and not is_assignment:
            return words[position:]
    return []


def _inline_script(command: Command) -> str:
    """The script of `bash -c SCRIPT`, or an empty text."""
    if command.program in _SHELLS:
        for option, value in zip(command.arguments, command.arguments[1:], strict=False):
            if option.startswith("-") and not option.startswith("--") and option.endswith("c"):
                return value
    return ""


def _wrapped_words(command: Command) -> list[str]:
    """The words of the command that this one runs, if any."""
    arguments = command.arguments
    if not arguments or (command.program == "command" and arguments[0] in ("-v", "-V")):
        return []
    if command.program == "find" and "-exec" in arguments:
        return arguments[arguments.index("-exec") + 1 :]
    with_subcommand = f"{command.program} {arguments[0]}"
    if with_subcommand in _WRAPPERS:
        return _after_options(arguments[1:], _WRAPPERS[with_subcommand])
    if command.program not in _WRAPPERS:
        return []
    words = _after_options(arguments, _WRAPPERS[command.program])
    if command.program == "timeout":
        # Its first operand is the time.
        return words[1:]
    return words


def _after_options(words: list[str], options_with_value: tuple[str, ...]) -> list[str]:
    position = 0
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in options_with_value else 1
    return words[position:]


def _without_here_documents(script: str) -> str:
    """Leaves out the lines between `<<END` and `END`. They are data, such as a commit's message."""
    if "<<" not in script:
        return script
    lines = script.split("\n")
    last_positions = {line.strip(): position for position, line in enumerate(lines)}
    kept = []
    awaited = ""
    for position, line in enumerate(lines):
        if awaited:
            if line.strip() == awaited:
                awaited = ""
            continue
        kept.append(line)
        following_words = line.partition("<<")[2].lstrip("-").split()
        delimiter = following_words[0].strip("'\"\\;") if following_words else ""
        if last_positions.get(delimiter, 0) > position:
            awaited = delimiter
    return "\n".join(kept)


class _Splitter:
    """Reads a line from left to right, once. A quotation that is not closed runs to the end."""

    def __init__(self, line: str) -> None:
        self._line = line
        self._position = 0
        self._commands: list[tuple[list[str], list[str]]] = [([], [])]
        # None between two words, since a word can be empty.
        self._word: str | None = None
        # "<" or ">" if the next word is the target of a redirection.
        self._redirection = ""

    def split(self) -> list[tuple[list[str], list[str]]]:
        """Returns the words of each command, and the files into which its output goes."""
        while self._position < len(self._line):
            self._read(self._next())
        self._end_word()
        return self._commands

    def _read(self, character: str) -> None:
        if character == "'":
            self._add(self._until("'"))
        elif character == '"':
            self._add(self._double_quoted())
        elif character == "\\":
            escaped = self._next()
            if escaped != "\n":
                self._add(escaped)
        elif character == "#" and self._word is None:
            self._until("\n")
            self._end_command()
        elif character in "<>":
            self._begin_redirection(character)
        elif character in _SEPARATORS:
            self._end_command()
        elif character.isspace():
            self._end_word()
        else:
            self._add(character)

    def _next(self) -> str:
        self._position += 1
        return self._line[self._position - 1 : self._position]

    def _until(self, closing: str) -> str:
        end = self._line.find(closing, self._position)
        if end < 0:
            end = len(self._line)
        text = self._line[self._position : end]
        self._position = end + 1
        return text

    def _double_quoted(self) -> str:
        parts = [self._until('"')]
        while _ends_in_escape(parts[-1]):
            parts[-1] = parts[-1][:-1]
            parts.append(self._until('"'))
        return '"'.join(parts)

    def _begin_redirection(self, direction: str) -> None:
        if self._word and self._word.isdigit():
            # The number of a stream, as in `2>`.
            self._word = None
        self._end_word()
        self._redirection = direction
        if self._line.startswith("&", self._position):
            # `>&2` names a stream, and no file.
            self._position += 1
            self._redirection = "<"

    def _add(self, text: str) -> None:
        self._word = (self._word or "") + text

    def _end_word(self) -> None:
        if self._word is None:
            return
        words, outputs = self._commands[-1]
        if self._redirection == ">":
            outputs.append(self._word)
        elif not self._redirection:
            words.append(self._word)
        self._word = None
        self._redirection = ""

    def _end_command(self) -> None:
        self._end_word()
        self._redirection = ""
        self._commands.append(([], []))


def _ends_in_escape(text: str) -> bool:
    backslashes = len(text) - len(text.rstrip("\\"))
    return backslashes % 2 == 1
