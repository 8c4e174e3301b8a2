"""A team's Postgres on loopback, with a password and no superuser, and a real PgBouncer in front of it."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import psycopg
import pytest

from cm_core.config.home import Home
from cm_core.index.postgres import binaries
from support.locations import CACHE
from support.waiting import eventually

PASSWORD = "horse-battery"


class Postgres:
    def __init__(self, folder):
        self.programs = binaries.folder(Home(folder, folder, CACHE, None, None), print)
        self.data = folder / "server"
        self.user = "nobody" if os.geteuid() == 0 else None
        self.port = _free_port()
        self.data.mkdir()
        if self.user:
            shutil.chown(self.data, self.user)
        self.run("initdb", "--no-sync", "-U", "admin", "--auth-host=scram-sha-256", "-E", "UTF8", "--locale=C")
        self.control("start")
        self.administer("postgres", f"CREATE ROLE team LOGIN PASSWORD '{PASSWORD}'")
        for name in ("memory", "bare"):
            self.administer("postgres", f"CREATE DATABASE {name} OWNER team")
        self.administer("memory", "CREATE EXTENSION vector")

    def url(self, database="memory", password=PASSWORD, port=None):
        return f"postgresql://team:{password}@127.0.0.1:{port or self.port}/{database}"

    def run(self, program, *arguments):
        command = [self.programs / program, "-D", self.data, *arguments]
        subprocess.run(command, user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def control(self, action):
        self.run("pg_ctl", action, "-l", self.data / "log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.data} -F")

    def administer(self, database, statement):
        with psycopg.connect(
            host=str(self.data), port=self.port, user="admin", dbname=database, autocommit=True
        ) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description is not None else None


@contextmanager
def pgbouncer(postgres, folder, **settings):
    """Runs PgBouncer with these settings. Gives the address of the database `memory` behind it."""
    program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    if not program:
        pytest.skip("PgBouncer is not installed")
    port = _free_port()
    users = folder / "pgbouncer.users"
    users.write_text(f'"team" "{PASSWORD}"\n')
    settings |= {"listen_addr": "127.0.0.1", "listen_port": port, "unix_socket_dir": "", "auth_file": users}
    lines = ["[databases]", f"memory = host=127.0.0.1 port={postgres.port}", "[pgbouncer]", "auth_type = md5"]
    lines += [f"{name} = {value}" for name, value in settings.items()]
    configuration = folder / "pgbouncer.ini"
    configuration.write_text("\n".join(lines) + "\n")
    for file in (users, configuration):
        file.chmod(0o644)
    with subprocess.Popen([program, "--quiet", configuration], user=postgres.user, cwd="/") as process:
        try:
            eventually(lambda: process.poll() is not None or _listens(port))
            yield postgres.url(port=port)
        finally:
            process.kill()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
