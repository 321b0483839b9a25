"""A busy server: 8 H100s, 5 users, 25 GPU processes and 24 forked workers.

    GPU 0-3  bob's pretraining, one rank each
    GPU 4    nearly full: a rank of ana's fine-tuning, and researcher02's larger model
    GPU 5    ana's other rank, and ten runs of researcher01's sweep
    GPU 6    chen's three idle notebooks, researcher02's smaller model, and four more runs
    GPU 7    empty
"""

import os
from dataclasses import dataclass
from typing import NamedTuple

from .collected import set_meminfo
from .common import GIB, KIB, MIB
from .driver import Gpu
from .job import Job
from .world import World

USERS = {"ana": 1001, "bob": 1002, "chen": 1003, "researcher01": 1004, "researcher02": 1005}
WORKERS_PER_RANK = 4


class Readings(NamedTuple):
    utilization: int
    celsius: int
    watts: int


READINGS = [Readings(98, 61, 612), Readings(97, 66, 640), Readings(99, 63, 628), Readings(98, 68, 655),
            Readings(93, 64, 571), Readings(96, 59, 498), Readings(20, 41, 163), Readings(0, 31, 70)]
# CPU seconds, and the seconds in which they are used.
LIGHT_WORK = 0.001, 0.25
# Mapping this file again and again gives a large RSS for little memory. PSS stays small.
LIBRARY, LIBRARY_BYTES = "libtorch_cuda.so", 128 * MIB


@dataclass
class Launched:
    """A launcher that uses no GPU, its children that do, and the workers that those have forked."""

    launcher: Job
    children: list[Job]
    workers: list[Job]


@dataclass
class SharedServer:
    gpus: list[Gpu]
    notebooks: Launched  # the first holds 42 GiB
    llama: Launched
    qwen: Launched
    pretrain: Launched
    finetune: Launched
    sweep: Launched

    @property
    def launched(self) -> list[Launched]:
        return [self.notebooks, self.llama, self.qwen, self.pretrain, self.finetune, self.sweep]

    @property
    def gpu_processes(self) -> list[Job]:
        return [child for each in self.launched for child in each.children]

    @property
    def workers(self) -> list[Job]:
        return [worker for each in self.launched for worker in each.workers]


def shared_server(world: World) -> SharedServer:
    """Needs root. In a new world, the PIDs are the same every time."""
    world.need_other_users()
    _describe_host(world)
    with world.driver.atomically():
        gpus = world.driver.set_gpus(len(READINGS))
        for gpu, readings in zip(gpus, READINGS):
            gpu.utilization, gpu.temperature = readings.utilization, readings.celsius
            gpu.milliwatts = readings.watts * 1000
        return SharedServer(
            gpus,
            notebooks=_notebooks(_log_in(world, "chen", "notebooks", pid=11200), gpus[6]),
            llama=_vllm(_log_in(world, "researcher02", "serving", pid=14500),
                        "meta-llama/Llama-3.1-8B-Instruct --port 8000", gpus[4], 48_420, percent=31),
            qwen=_vllm(_log_in(world, "researcher02", "serving", pid=15100),
                       "Qwen/Qwen2.5-3B-Instruct --port 8001", gpus[6], 14_630, percent=4),
            pretrain=_pretrain(_log_in(world, "bob", "llm", pid=20400), gpus[:4]),
            finetune=_finetune(_log_in(world, "ana", "finetune", pid=23800), gpus[4:6]),
            sweep=_sweep(_log_in(world, "researcher01", "sweeps", pid=27300), 10 * [gpus[5]] + 4 * [gpus[6]]))


def _describe_host(world: World) -> None:
    accounts = [f"{user}:x:{uid}:{uid}::/home/{user}:/bin/bash\n" for user, uid in USERS.items()]
    world.replace_file("/etc/passwd", "".join(["root:x:0:0::/root:/bin/bash\n", *accounts]))
    set_meminfo(world, total_kib=1007 * GIB // KIB, available_kib=797 * GIB // KIB)
    (world.folder / LIBRARY).touch()
    os.truncate(world.folder / LIBRARY, LIBRARY_BYTES)


def _log_in(world: World, user: str, project: str, pid: int) -> Job:
    """A shell with this PID; what starts next gets the following ones."""
    # Not in /home itself: replacing that could hide the repository.
    folder = world.folder / "home" / user / project
    folder.mkdir(parents=True, exist_ok=True)
    shell = world.job(["-bash"], name="bash", user=USERS[user], pid=pid)
    world.ask("set_last_pid", pid)
    shell.chdir(folder)
    return shell


def _add_rss(job: Job, mib: int) -> None:
    for mapped in range(0, mib * MIB, LIBRARY_BYTES):
        job.map_file(job.space.folder / LIBRARY, min(LIBRARY_BYTES, mib * MIB - mapped), resident=True)


def _use_gpu(job: Job, gpu: Gpu, mib: int, *, percent: int, rss_mib: int) -> Job:
    job.make_context(gpu.minor)
    job.reserve(mib * MIB)
    _add_rss(job, rss_mib)
    gpu.list_process(job.pid, mib * MIB)
    gpu.set_utilization(job.pid, percent)
    if percent:
        job.work(*LIGHT_WORK)
    return job


def _torchrun(shell: Job, programs: str, script: str, gpus: list[Gpu], mib: int, percent: int) -> Launched:
    """With the names and sessions that PyTorch gives its processes."""
    command = f"{programs}/python {programs}/torchrun --nproc_per_node {len(gpus)} {script}"
    launcher = shell.spawn(command.split(), name="pt_elastic")
    ranks = [launcher.spawn(f"{programs}/python -u {script}".split()) for _ in gpus]
    workers = []
    for number, (rank, gpu) in enumerate(zip(ranks, gpus)):
        rank.new_session()
        _use_gpu(rank, gpu, mib - 96 * number, percent=min(percent, gpu.utilization), rss_mib=2760)
        workers += [rank.fork() for _ in range(WORKERS_PER_RANK)]
    for worker in workers:
        worker.set_name("pt_data_worker")
        _add_rss(worker, 470)
        worker.work(*LIGHT_WORK)
    return Launched(launcher, ranks, workers)


def _pretrain(shell: Job, gpus: list[Gpu]) -> Launched:
    script = "pretrain.py --lr 3e-4 --config configs/gpt-1.3b.yaml --batch-size 32 --out /scratch/bob/run17"
    return _torchrun(shell, "/home/bob/miniconda3/envs/llm/bin", script, gpus, 62_874, percent=100)


def _finetune(shell: Job, gpus: list[Gpu]) -> Launched:
    script = "finetune.py --model mistral-7b --lora-rank 16 --data data/support-chats.jsonl"
    return _torchrun(shell, "/home/ana/finetune/.venv/bin", script, gpus, 31_950, percent=62)


def _vllm(shell: Job, arguments: str, gpu: Gpu, mib: int, percent: int) -> Launched:
    programs = "/home/researcher02/venvs/vllm/bin"
    launcher = shell.spawn(f"{programs}/python3 {programs}/vllm serve {arguments}".split(), name="vllm")
    engine = _use_gpu(launcher.spawn(["VLLM::EngineCore"]), gpu, mib, percent=percent, rss_mib=1900)
    return Launched(launcher, [engine], [])


def _notebooks(shell: Job, gpu: Gpu) -> Launched:
    programs = "/home/chen/miniconda3/bin"
    server = shell.spawn(f"{programs}/python {programs}/jupyter-lab --no-browser".split(), name="jupyter-lab")
    kernels = []
    for key, mib, rss_mib in ("7c1e52b0", 43_008, 1430), ("e94a03d6", 5_210, 980), ("2b8f6a41", 812, 640):
        file = f"/home/chen/.local/share/jupyter/runtime/kernel-{key}-5d3f-4c8a-9e27-b06f1a4d83c5.json"
        kernel = server.spawn([f"{programs}/python", "-m", "ipykernel_launcher", "-f", file])
        kernel.new_session()
        kernels.append(_use_gpu(kernel, gpu, mib, percent=0, rss_mib=rss_mib))
    return Launched(server, kernels, [])


def _sweep(shell: Job, gpus: list[Gpu]) -> Launched:
    python = "/opt/conda/envs/vision/bin/python"
    launcher = shell.spawn([python, "sweep.py", "--grid", "grids/resnet.yaml"])
    runs = []
    for number, gpu in enumerate(gpus):
        width = (64, 96, 128)[number % 3]
        run = launcher.spawn(f"{python} train_cifar.py --width {width} --seed {number // 3}".split())
        runs.append(_use_gpu(run, gpu, 620 + 16 * width, percent=width // 32 + 1, rss_mib=720))
    return Launched(launcher, runs, [])
