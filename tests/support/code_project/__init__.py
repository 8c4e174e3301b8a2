"""A code repository in which a test's user works."""

import os
import shutil

from support import git


class Project:
    """A repository on the branch `main`, with one commit that has these files."""

    def __init__(self, folder, *files, branch="main"):
        self.folder = folder
        folder.mkdir(parents=True)
        self.git("init", "--quiet", f"--initial-branch={branch}")
        self.write("README.md", *files)
        self.commit()

    def git(self, *arguments):
        return git(self.folder, "--literal-pathspecs", *arguments).strip()

    def write(self, *paths):
        """Gives each file lines that no other has, so that git takes none for another's new name."""
        for path in paths:
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("".join(f"{path} {number}\n" for number in range(20)))

    def change(self, path, line, text):
        file = self.folder / path
        lines = file.read_text().splitlines()
        lines[line] = text
        file.write_text("\n".join(lines) + "\n")

    def move(self, path, new_path):
        (self.folder / new_path).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", "--", path, new_path)

    def remove(self, *paths):
        self.git("rm", "--quiet", "-r", "--", *paths)

    def commit(self, message="Work"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def switch(self, *arguments):
        self.git("checkout", "--quiet", *arguments)


def count_git_calls(folder, monkeypatch):
    """Puts a git on the PATH that notes each call. Returns a function that gives the calls since it was last asked."""
    log = folder / "git-calls"
    log.touch()
    program = folder / "counting" / "git"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\necho "$*" >> {log}\nexec {shutil.which("git")} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")

    def calls():
        lines = log.read_text().splitlines()
        log.write_text("")
        return lines

    return calls
