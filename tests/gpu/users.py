"""Made-up users for the demo. Nothing is added to the system: only the recorder sees their names."""

from typing import Any

from support.common import Unavailable
from support.world import Argument

from .machine import Machine, pytorch_interpreter

# Far from the range that people's accounts are in.
UIDS = {"ana": 61001, "bob": 61002, "chen": 61003}
CAN_USE_GPU = """
import glob, importlib.util, os
assert importlib.util.find_spec("torch"), "no PyTorch"
for path in "/dev/shm", "/dev/nvidiactl", *glob.glob("/dev/nvidia-uvm"), *glob.glob("/dev/nvidia[0-9]*"):
    assert os.access(path, os.R_OK | os.W_OK), f"no access to {path}"
"""


class Users:
    """Where the machine does not allow them, it says why, and everything runs as the current user."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        accounts = [f"{name}:x:{uid}:{uid}::/home/{name}:/bin/bash\n" for name, uid in UIDS.items()]
        passwd = machine.new_file("".join(accounts) + machine.path("/etc/passwd").read_text())
        self._with_names: list[Argument] = [
            "unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/passwd && exec "$@"', passwd]
        self.available = True
        try:
            self._try_out()
        except Unavailable as reason:
            print(f"All jobs run as the current user, because others can't be used here: {reason}")
            self.available = False

    def _try_out(self) -> None:
        program, *arguments = self.seeing_names("id", "-un", UIDS["ana"])
        named = self._machine.run(*arguments, program=program)
        if named.stdout.strip() != "ana":
            raise Unavailable(f"no private /etc/passwd: {(named.stdout + named.stderr).strip()}")
        tried = self._machine.run("-c", CAN_USE_GPU, program=pytorch_interpreter(), **self.options("ana"))
        if tried.status != 0:
            raise Unavailable(tried.stderr.strip().rpartition("\n")[2])

    def seeing_names(self, *command: Argument) -> list[Argument]:
        """The command, changed so that it knows the users' names."""
        return [*self._with_names, *command] if self.available else [*command]

    def options(self, name: str) -> dict[str, Any]:
        """The keywords that start a program as this user."""
        if not self.available:
            return {}
        home = self._machine.folder / name
        home.mkdir(exist_ok=True)
        home.chmod(0o777)
        # Without USER, PyTorch looks for the name in /etc/passwd, and fails.
        env = {"USER": name, "LOGNAME": name, "HOME": str(home), "TMPDIR": str(home), "XDG_CACHE_HOME": None,
               "TORCHINDUCTOR_CACHE_DIR": None}
        return {"user": UIDS[name], "env": env}
