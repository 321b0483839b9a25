"""The programs that run inside a world. They use only the standard library.

`inside.py init` is the world's init process. It starts, signals and reaps processes for the test, which sends
its requests to a socket on standard input. `inside.py pane FILE` does a shell's job control in a tmux pane.
"""

import ctypes
import fcntl
import os
import pickle
import resource
import select
import signal
import socket
import sys
import termios
from contextlib import suppress
from typing import Any, Callable, NamedTuple, NoReturn, Sequence

MS_REMOUNT, MS_BIND, MS_REC = 0x20, 0x1000, 0x4000
MS_NOSUID_NODEV_NOEXEC = 0xE
MNT_DETACH = 2
PR_SET_CHILD_SUBREAPER = 36
LAST_PID = "/proc/sys/kernel/ns_last_pid"

libc = ctypes.CDLL(None, use_errno=True)
exit_statuses: dict[int, int] = {}


class Launch(NamedTuple):
    program: str
    argv: Sequence[str | bytes]
    env: dict[str, str]
    cwd: str
    user: int | None
    ignored_signals: Sequence[int]
    own_proc: dict[str, str]  # a name under /proc/self, and the file to mount on it


def send(channel: socket.socket, message: object, descriptors: Sequence[int] = ()) -> None:
    data = pickle.dumps(message)
    socket.send_fds(channel, [len(data).to_bytes(4, "little")], descriptors)
    channel.sendall(data)


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    header, descriptors, _, _ = socket.recv_fds(channel, 4, 3)
    if not header:
        raise EOFError("the other end of the world's socket is gone")
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    data = b""
    while missing := int.from_bytes(header, "little") - len(data):
        data += channel.recv(missing) or sys.exit("a message was cut short")
    return pickle.loads(data), descriptors


def check(result: int, path: str) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), path)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    check(libc.mount(os.fsencode(source), os.fsencode(target), kind.encode(), ctypes.c_ulong(flags),
                     options.encode()), target)


def bind(source: str, target: str) -> None:
    mount(source, target, flags=MS_BIND | MS_REC)


def unmount(target: str) -> None:
    check(libc.umount2(os.fsencode(target), MNT_DETACH), target)


def remount_proc(options: str) -> None:
    mount("proc", "/proc", "proc", MS_REMOUNT | MS_NOSUID_NODEV_NOEXEC, options)


def make_dev(draft: str, gpu_count: int) -> None:
    """The NVIDIA devices are plain files: they map, and /proc shows their names."""
    os.mkdir(draft)
    mount("tmpfs", draft, "tmpfs", options="mode=755")
    os.chdir(draft)
    real = ["null", "zero", "full", "random", "urandom", "tty"]
    for name in [*real, "nvidiactl", "nvidia-uvm", *(f"nvidia{minor}" for minor in range(gpu_count))]:
        os.close(os.open(name, os.O_CREAT))
        os.chmod(name, 0o666)
    for name in real:
        bind(f"/dev/{name}", name)
    os.mkdir("shm")
    bind("/dev/shm", "shm")
    os.mkdir("pts")
    mount("devpts", "pts", "devpts", options="newinstance,ptmxmode=666")
    os.symlink("pts/ptmx", "ptmx")
    os.symlink("/proc/self/fd", "fd")
    for number, name in enumerate(["stdin", "stdout", "stderr"]):
        os.symlink(f"/proc/self/fd/{number}", name)
    os.chdir("/")
    bind(draft, "/dev")


def set_last_pid(pid: int) -> int:
    with open(LAST_PID) as file:
        before = int(file.read())
    with open(LAST_PID, "w") as file:
        file.write(str(pid))
    return before


def execute(launch: Launch) -> NoReturn:
    try:
        for name, source in launch.own_proc.items():
            bind(source, f"/proc/self/{name}")
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_IGN if number in launch.ignored_signals else signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        if launch.user is not None:
            os.setgroups([])
            os.setgid(launch.user)
            os.setuid(launch.user)
        os.chdir(launch.cwd)
        os.execvpe(launch.program, list(launch.argv), launch.env)
    except Exception as error:
        os.write(2, f"cannot start {launch.program}: {error}\n".encode())
    os._exit(127)


def spawn(launch: dict[str, Any], pid: int | None, terminal: bool, *streams: int) -> int:
    before = set_last_pid(pid - 1) if pid else 0
    child = os.fork()
    if child == 0:
        os.setsid()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        if terminal:
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        execute(Launch(**launch))
    if pid:
        # gpumemtop finds new processes by this counter, so it must end up higher than it was.
        set_last_pid(before + 1)
    exit_statuses.pop(child, None)
    return child


def reap(*_: object) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            exit_statuses[ended[0]] = os.waitstatus_to_exitcode(ended[1])


def children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), open(f"/proc/{name}/stat", "rb") as file:
            if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def end_descendants() -> None:
    """Not needed in a PID namespace, where the kernel does it when PID 1 ends."""
    while os.getpid() != 1 and (pids := children()):
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        for pid in pids:
            os.waitpid(pid, 0)


REQUESTS: dict[str, Callable[..., object]] = {
    "bind": bind, "unmount": unmount, "remount_proc": remount_proc, "make_dev": make_dev,
    "set_last_pid": set_last_pid, "spawn": spawn, "kill": os.kill, "exit_status": exit_statuses.get,
    "openpty": os.openpty, "getpid": os.getpid,
}


def answer(channel: socket.socket) -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    try:
        # Python runs no handler for a signal that comes just as it is about to block.
        while not select.select([channel], [], [], 0.2)[0]:
            pass
        (name, arguments), descriptors = receive(channel)
    finally:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    result: Any
    try:
        result = REQUESTS[name](*arguments, *descriptors)
    except OSError as error:
        result = error
    opened = result if isinstance(result, tuple) else ()
    send(channel, result, opened)
    for descriptor in *descriptors, *opened:
        os.close(descriptor)


def init() -> None:
    check(libc.prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0), "prctl")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGCHLD, reap)
    channel = socket.socket(fileno=0)
    try:
        with suppress(EOFError):
            while True:
                answer(channel)
    finally:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        end_descendants()


def pane(launch_path: str) -> None:
    """Unlike a shell it never repairs the terminal's modes, so they show what the program left."""
    def report(state: str, status: int | None = None) -> None:
        with open(f"{launch_path}.new", "wb") as file:
            pickle.dump({"pid": child, "pane_pid": os.getpid(), "state": state, "status": status,
                         "modes_before": modes_before, "modes": termios.tcgetattr(0)}, file)
        os.replace(f"{launch_path}.new", f"{launch_path}.state")

    with open(launch_path, "rb") as file:
        launch = Launch(**pickle.load(file))
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTTOU])
    modes_before = termios.tcgetattr(0)
    child = os.fork()
    if child == 0:
        os.setpgid(0, 0)
        os.tcsetpgrp(0, os.getpid())
        execute(launch)
    while True:
        report("running")
        status = os.waitpid(child, os.WUNTRACED)[1]
        os.tcsetpgrp(0, os.getpgrp())
        if not os.WIFSTOPPED(status):
            break
        report("stopped")
        signal.sigwait([signal.SIGUSR1])
        os.tcsetpgrp(0, child)
        os.killpg(child, signal.SIGCONT)
    report("ended", os.waitstatus_to_exitcode(status))
    signal.pause()


if __name__ == "__main__":
    if sys.argv[1] == "init":
        init()
    else:
        pane(sys.argv[2])
