"""Real OpenSSH between worlds: an sshd on a loopback address in each host, and a viewer's keys for them."""

import random
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Sequence

from .common import PRODUCT, MissingForCi, wait_until
from .process import Process
from .world import World

SSHD = Path("/usr/sbin/sshd")
PORT = 2222


def make_key(path: Path) -> str:
    """Returns the public half."""
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text().strip()


def unused_address() -> str:
    """Each server has an address of its own, so that none takes the port of one that a test has stopped."""
    return "127." + ".".join(str(random.SystemRandom().randint(2, 254)) for _ in range(3))


def write_script(path: Path, text: str) -> Path:
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


class Server:
    """An sshd in `world`. A login gets the world's driver, and its folder as the home."""

    def __init__(self, world: World, user_key: str, settings: Sequence[str]) -> None:
        self.world = world
        self.address = unused_address()
        self.program = world.folder / "bin/gpumemtop"
        self.program.parent.mkdir()
        self.program.symlink_to(PRODUCT)
        self.host_key = make_key(world.folder / "host_key")
        self._set_up_accounts()
        variables = world.env | {"PATH": f"{self.program.parent}:/usr/bin:/bin"}
        self._config = world.new_file("\n".join([
            *settings, f"ListenAddress {self.address}:{PORT}", f"HostKey {world.folder}/host_key",
            f"AuthorizedKeysFile {world.new_file(user_key)}", "StrictModes no", "UsePAM no", "PidFile none",
            "PasswordAuthentication no", "KbdInteractiveAuthentication no", "PermitRootLogin yes",
            "SetEnv " + " ".join(f'"{name}={value}"' for name, value in variables.items()), ""]))
        self.start()

    def _set_up_accounts(self) -> None:
        world = self.world
        others = [line for line in world.path("/etc/passwd").read_text().splitlines()
                  if not line.startswith(("root:", "sshd:"))]
        world.replace_file("/etc/passwd", "\n".join([f"root:x:0:0::{world.folder}:/bin/bash",
                                                     "sshd:x:105:65534::/run/sshd:/bin/false", *others, ""]))
        world.replace_file("/etc/shadow", "root:*:20000::::::\n")
        world.replace_folder("/run", {"sshd/empty": ""})

    def start(self) -> None:
        self.process: Process = self.world.start("-D", "-e", "-f", self._config, program=SSHD)
        self.process.stderr.wait_for(b"Server listening on")

    def kill(self) -> None:
        """Kills the server and its sessions' own processes, but not what they run."""
        for pid in [self.process.pid, *self.world.descendants(self.process.pid)]:
            if self.world.status(pid).get("Name", "").startswith("sshd"):
                with suppress(ProcessLookupError):
                    self.world.kill(pid, signal.SIGKILL)
        self.process.wait()

    def run_instead(self, script: str) -> None:
        """Has this shell script take the place of gpumemtop. The real one is $REAL."""
        self.program.unlink(missing_ok=True)
        write_script(self.program, f"REAL={PRODUCT}\n{script}")

    @property
    def logins(self) -> int:
        return self.process.stderr.data.count(b"Accepted publickey")


def running(world: World, *names: str) -> list[int]:
    """The living processes of the world that have one of these names."""
    statuses = {pid: world.status(pid) for pid in world.pids()}
    return [pid for pid, status in statuses.items()
            if status.get("Name") in names and not status["State"].startswith("Z")]


class Lab:
    """Gives `viewer` an ssh whose configuration, key and known hosts are all in its folder."""

    def __init__(self, viewer: World) -> None:
        ssh = shutil.which("ssh")
        if not ssh or not SSHD.exists():
            raise MissingForCi("this needs OpenSSH's client and server")
        viewer.need_other_users()
        self.viewer = viewer
        folder = viewer.folder / "ssh"
        folder.mkdir()
        self.user_key = make_key(folder / "key")
        self.known_hosts = folder / "known_hosts"
        self.known_hosts.touch()
        self._config = folder / "config"
        # The default key exchange takes ten times the CPU. Only a test's own addresses may be reached.
        self._common = (f"Host *\nHostName {unused_address()}\nPort {PORT}\nIdentityFile {folder}/key\n"
                        f"IdentityAgent none\nUserKnownHostsFile {self.known_hosts}\n"
                        "GlobalKnownHostsFile none\nKexAlgorithms curve25519-sha256\n")
        self._config.write_text(self._common)
        self.ssh = write_script(folder / "ssh", f'exec {ssh} -F {self._config} "$@"')
        viewer.env["PATH"] = f"{folder}:{viewer.env['PATH']}"

    def configure(self, names: str, *settings: str) -> None:
        """Adds to ssh's configuration. It overrides what was added before."""
        self._config.write_text("\n".join([f"Host {names}", *settings, self._config.read_text()]))

    def add(self, names: str, world: World, *settings: str, is_known: bool = True) -> Server:
        """Starts a server with these lines in its configuration. `names` is a pattern, as after `Host`."""
        server = Server(world, self.user_key, settings)
        self.configure(names, f"HostName {server.address}")
        if is_known:
            self.trust(server, server.host_key)
        return server

    def trust(self, server: Server, key: str) -> None:
        with self.known_hosts.open("a") as file:
            file.write(f"[{server.address}]:{PORT} {key}\n")

    def add_silent(self, name: str) -> None:
        """A host that accepts the connection, and then says nothing."""
        address = unused_address()
        self.viewer.cleanup.enter_context(socket.create_server((address, PORT)))
        self.configure(name, f"HostName {address}")

    def wait_until_nothing_runs(self, *servers: Server) -> None:
        def left_over() -> list[int]:
            found = running(self.viewer, "ssh", "sleep")
            for server in servers:
                found += running(server.world, "gpumemtop", "gpumemtop-nvml")
                found += server.world.descendants(server.process.pid)
            return found

        wait_until(lambda: not left_over(), lambda: f"the end of {left_over()}")
