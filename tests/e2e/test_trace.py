"""`run --trace`: the split of a job's GPU memory, its leaks and its failures."""

import re
import shutil
import signal
import subprocess

import pytest
from support.common import BUILD, GIB, MIB, NOBODY, PRODUCT, wait_until
from support.trace import SOURCE, install, marked, owners_of, parts_of, place_of, split_of, splits_of
from traced import PYTHON, Traced, c_job, memory_files, python_job, script_report

CONTEXT = 266 * MIB
STACKS = 264 * MIB


def in_mib(split):
    return [round(size / MIB) for size in parts_of(split).values()]


def python_lines(split):
    return {site["python"] and place_of(site["python"]): site["bytes"] for site in split["sites"]}


def test_the_parts_add_up_to_the_drivers_figure_at_the_peak_and_at_the_exit(world):
    job = python_job(world)
    job.do("for size in [1] * 100 + [MIB + 1] * 100: allocate(size)")
    job.do("call('standin_launch', 202 * MIB, 8192); call('cuCtxSynchronize')")
    job.do("pooled = allocate(100 * MIB, 'cuMemAllocAsync')")
    job.do("call('cuMemFreeAsync', pooled, 0)")
    assert in_mib(job.now()) == [100, 100, 128, 2112, 468]
    job.do("call('cuCtxSynchronize')")
    report = job.report()
    peak = split_of(report, "peak")
    assert (in_mib(peak), peak["gpu_bytes"], peak["estimated"]) == (
        [200, 100, 28, 2112, 468], report["gpu_peak_bytes"], False)
    assert in_mib(split_of(report, "exit")) == [100, 100, 0, 2112, 468]
    assert (peak["pid"], peak["gpu"], peak["failures"]) == (job.pid, 0, [])


@pytest.mark.parametrize("ending, status", [("return", 0), ("_exit", 0), ("kill", -signal.SIGKILL),
                                            ("crash", -signal.SIGSEGV)])
def test_a_leak_is_named_by_file_and_line_however_the_program_ends(world, ending, status):
    report = c_job(world, ending).report(status)
    last = split_of(report, "exit")
    leak, helper = last["sites"]
    assert (place_of(leak), leak["function"], leak["bytes"], leak["blocks"], leak["owner"]) == (
        marked(SOURCE, "LEAK"), "main", 100 * MIB, 10, "your program")
    assert [place_of(helper), place_of(helper["callers"][0])] == [marked(SOURCE, "HELPER"),
                                                                  marked(SOURCE, "CALLER")]
    assert (report["unfreed_bytes"], last["gpu_bytes"]) == (104 * MIB, 104 * MIB + STACKS + CONTEXT)
    assert split_of(report, "peak")["gpu_bytes"] == 404 * MIB + STACKS + CONTEXT


def test_the_text_leads_with_one_sentence(world):
    job = c_job(world, options=["--trace"])
    text = job.finish()
    line = marked(SOURCE, "LEAK")[1]
    assert re.fullmatch(
        rf"At its peak, PID {job.pid} \(program\) held (about )?934MiB of GPU 0: 404MiB for your program, "
        r"266MiB for CUDA's context and kernels and 264MiB for thread stacks; your code never freed 104MiB, "
        rf"most of it allocated at program.c:{line} in main\.", text.strip().splitlines()[0])
    assert re.search(rf"Never freed: 104MiB\n.*your program\n +100MiB +10 +program.c:{line} in main\n", text)


def test_the_other_ways_to_allocate_are_counted_or_named(world):
    job = python_job(world)
    job.do("allocate(8 * MIB, 'cuMemHostAlloc'); allocate(3 * MIB, 'cuMemAllocManaged')")
    job.do("out = ctypes.byref(ctypes.c_uint64()); pitch = ctypes.byref(ctypes.c_uint64())")
    job.do("call('cuMemAllocPitch_v2', out, pitch, 1000, 2048)")
    job.do("handle = allocate(20 * MIB, 'cuMemCreate'); call('cuMemMap', handle, 20 * MIB)")
    job.do("call('cuMemRelease', handle); call('cuArrayCreate_v2', 16 * MIB)")
    job.do("call('cuIpcOpenMemHandle_v2', 1); call('cuIpcOpenMemHandle_v2', 0)")
    job.do("call('cuMemUnmap', handle, 20 * MIB)")
    report = job.report()
    peak, last = split_of(report, "peak"), split_of(report, "exit")
    assert (in_mib(peak), in_mib(last)) == ([22, 0, 0, 264, 282], [2, 0, 0, 264, 282])
    assert (owners_of(last["pinned"]), owners_of(last["managed"])) == (
        {"your program": 8 * MIB}, {"your program": 3 * MIB})
    assert (last["not_counted"], last["failures"]) == ({"arrays": 1, "imports": 1}, [])
    assert report["unfreed_bytes"] == 5 * MIB


def test_a_reset_frees_the_blocks_and_the_report_says_so(world):
    job = python_job(world).do("allocate(100 * MIB)").do("call('cuDevicePrimaryCtxReset_v2', 0)")
    report = job.report()
    last = split_of(report, "exit")
    assert (last["gpu_bytes"], last["reset"]["bytes"], report["unfreed_bytes"]) == (0, 100 * MIB, 0)
    assert in_mib(split_of(report, "peak")) == [100, 0, 0, 264, 266]


def test_each_gpu_has_its_own_split_under_the_drivers_index(world):
    first, second = world.driver.set_gpus(2)
    first.cuda_ordinal, second.cuda_ordinal = 1, 0
    job = python_job(world).do("allocate(2 * MIB); use(1); allocate(4 * MIB)")
    assert {split["gpu"]: in_mib(split) for split in splits_of(job.report(), "peak")} == {
        1: [2, 0, 0, 264, 266], 0: [4, 0, 0, 264, 266]}


def test_a_failure_names_the_request_its_site_what_was_free_and_the_others(world):
    other = world.gpu_job(30 * GIB, argv=["serve"], user=NOBODY)
    job = c_job(world, "oom")
    free = world.sample()["gpus"][0]["free_bytes"]
    report = job.report(1)
    failure, = split_of(report, "peak")["failures"]
    assert (failure["requested_bytes"], failure["free_bytes"], place_of(failure["site"])) == (
        70000 * MIB, free, marked(SOURCE, "TOO MUCH"))
    assert failure["others"] == [{"pid": other.pid, "user": "nobody", "name": "serve", "gpu_bytes": 30 * GIB,
                                  "same_command": False}]
    assert report["trace_summary"].startswith(f"PID {job.pid} (program) ran out of memory: it asked GPU 0")


def test_a_context_that_does_not_fit_is_a_failure_too(world):
    other = world.gpu_job(world.sample()["gpus"][0]["free_bytes"] - 100 * MIB)
    failure, = split_of(Traced(world, install(world)).report(1), "peak")["failures"]
    assert (failure["call"], failure["requested_bytes"], failure["free_bytes"]) == (
        "cuDevicePrimaryCtxRetain", None, 100 * MIB)
    assert [each["pid"] for each in failure["others"]] == [other.pid]


def test_a_python_leak_is_named_by_the_users_line(world):
    report, script = script_report(world, """
def step():
    allocate(8 * MIB)  # LEAK
for _ in range(5):
    step()
    call("cuMemFree_v2", allocate(100 * MIB))  # SPIKE
""")
    assert python_lines(split_of(report, "exit")) == {marked(script, "LEAK"): 40 * MIB}
    assert python_lines(split_of(report, "peak")) == {marked(script, "LEAK"): 40 * MIB,
                                                      marked(script, "SPIKE"): 100 * MIB}
    assert report["trace_summary"].endswith(f"near train.py:{marked(script, 'LEAK')[1]} in step.")


def test_another_threads_allocation_gets_its_own_line_or_none_but_never_the_main_threads(world):
    report, script = script_report(world, """
import threading
def serve():
    use()
    allocate(8 * MIB)  # THREAD
thread = threading.Thread(target=serve)
thread.start()
thread.join()
""")
    version = subprocess.run([*PYTHON, "-VV"], check=True, capture_output=True, text=True).stdout
    is_known = re.match(r"Python 3\.1[234]\.", version) and "free-threading" not in version
    assert python_lines(split_of(report, "exit")) == {marked(script, "THREAD") if is_known else None: 8 * MIB}


def test_a_caught_failure_has_its_line_and_the_job_goes_on(world):
    report, script = script_report(world, """
try:
    allocate(900000 * MIB)  # TOO MUCH
except MemoryError:
    allocate(2 * MIB)
sys.exit(3)
""", status=3)
    failure, = split_of(report, "peak")["failures"]
    assert place_of(failure["site"]["python"]) == marked(script, "TOO MUCH")
    assert failure["outcome"] == "went_on"
    assert report["trace_summary"].endswith("it ran out of memory and went on.")


def test_a_function_that_is_only_being_entered_is_not_the_site(world):
    report, script = script_report(world, """
import functools
class Tensor:
    out = ctypes.byref(ctypes.c_uint64())
    __neg__ = staticmethod(functools.partial(library.cuMemAlloc_v2, out, ctypes.c_size_t(MIB)))
def unrelated():
    pass
tensor = Tensor()
-tensor; unrelated()  # OPERATOR
""")
    assert python_lines(split_of(report, "exit")) == {marked(script, "OPERATOR"): MIB}


def test_a_process_is_known_by_its_command_and_its_rank(world):
    job = c_job(world, "two words", env={"RANK": "3"})
    split = split_of(job.report(), "peak")
    assert (split["name"], split["command"], split["rank"]) == ("program", f"{install(world)} two words", "3")


def test_children_are_traced_and_an_exec_starts_a_new_split(world):
    program = install(world)
    report = Traced(world, "sh", "-c", f"{program} & {program} exec; wait").report()
    pids = [split["pid"] for split in splits_of(report, "exit")]
    assert (len(pids), len(set(pids)), report["unfreed_bytes"]) == (3, 2, 3 * 104 * MIB)


def test_more_processes_than_slots_are_traced_one_after_another(world):
    job = python_job(world)
    for _ in range(2):
        job.do(f"os.system('for i in $(seq 70); do {install(world)} </dev/null >/dev/null; done')")
        job.now()
    report = job.report()
    assert (len(splits_of(report, "exit")), report["unfreed_bytes"]) == (141, 140 * 104 * MIB)


def test_threads_and_forks_lose_no_block_and_hang_nothing(world):
    assert c_job(world, "threads").report()["unfreed_bytes"] == 108 * MIB


def test_the_tracers_questions_do_not_break_a_capture(world):
    job = python_job(world).do("allocate(MIB, 'cuMemAllocAsync'); call('standin_capture', 1)")
    job.do("allocate(50 * MIB, 'cuMemAllocAsync'); assert call('standin_capture', 0) == 0")
    assert job.report()["unfreed_bytes"] == MIB


def test_threads_may_allocate_while_python_shuts_down(world):
    report, _ = script_report(world, """
import threading
def churn():
    use()
    while True:
        call("cuMemFree_v2", allocate(MIB))
        started.set()
started = threading.Event()
for _ in range(4):
    threading.Thread(target=churn, daemon=True).start()
started.wait()
""")
    assert split_of(report, "peak")["sites"]


def test_the_job_goes_on_while_run_is_stopped_and_after_it_is_killed(world):
    job = python_job(world)
    for number in signal.SIGSTOP, signal.SIGKILL:
        job.process.signal(number)
        job.tell(f"[call('cuMemFree_v2', allocate(MIB)) for _ in range(300)]; os.mkdir('done-{number.name}')")
        wait_until((world.folder / f"done-{number.name}").exists, "the job's allocations")


def test_nothing_is_left_behind_and_the_job_keeps_no_descriptor(world):
    def files():
        return {path for folder in ("/dev/shm", world.folder) for path in world.path(folder).rglob("*")}

    install(world)
    before, pids = files(), world.pids()
    job = c_job(world, env={"TMPDIR": str(world.folder)})
    assert memory_files(world, job.pid) == []
    assert files() == before
    job.finish()
    wait_until(lambda: world.pids() == pids, "the end of the helpers")


def test_a_job_that_scribbles_over_its_record_gets_a_clean_report(world):
    job = python_job(world, options=["--trace", "--all"])
    job.do("import random; fd = os.open(os.environ['GPUMEMTOP_TRACE_FILE'], os.O_RDWR); random.seed(1)")
    job.do("os.pwrite(fd, bytes(random.choices(b'\\0\\0\\1\\2\\033\\377/', k=3 * MIB)), 3 * MIB)")
    job.do("os.pwrite(fd, random.randbytes(9 * MIB), 6 * MIB); os.pwrite(fd, random.randbytes(12), 4)")
    text = job.finish()
    assert "exit status        0" in text and "\033" not in text


def test_without_names_the_report_says_how_to_get_them(world):
    program = install(world)
    assert "install addr2line" in Traced(world, program, options=["--trace"], env={"PATH": "/none"}).finish()
    stripped = shutil.copy(program, program.with_name("stripped"))
    subprocess.run(["strip", stripped], check=True)
    text = Traced(world, stripped, options=["--trace"]).finish()
    assert "compile with -g" in text and "Never freed: 104MiB" in text and "()" not in text


def test_short_command_hides_the_arguments_and_the_folders_of_the_sites(world):
    job = c_job(world, "secret", options=["--trace", "--format", "json", "--short-command"])
    for split in split_of(job.explain(), "now"), split_of(job.report(), "exit"):
        assert (split["sites"][0]["file"], split["sites"][0]["path"]) == ("program.c", None)
        assert split["command"] == "program"
    assert "secret" not in c_job(world, "secret", options=["--trace", "--short-command"]).finish()


@pytest.mark.parametrize("env, words", [
    ({"GPUMEMTOP_CUPTI": "/no/such/libcupti.so"}, "no libcupti could be loaded; install"),
    ({"STANDIN_CUPTI_STATUS": "39"}, "a profiler is using CUPTI"),
    ({"STANDIN_CUPTI_STATUS": "15"}, "status 15, as when it does not match the driver; set GPUMEMTOP_CUPTI"),
    ({"STANDIN_CUPTI_SILENT": "1"}, "libcupti reported no CUDA context"),
    ({"CUDA_INJECTION64_PATH": "/opt/mine.so"}, "CUDA_INJECTION64_PATH is set, to /opt/mine.so"),
], ids=["missing", "in-use", "mismatched", "silent", "injected"])
def test_where_tracing_is_impossible_the_command_runs_and_one_line_says_why(world, env, words):
    text = c_job(world, options=["--trace"], env=env).finish()
    line, = (line for line in text.splitlines() if "not traced" in line)
    assert words in line and re.search(r"peak GPU memory +\d+MiB", text)


def test_a_profiler_as_the_command_gets_no_injection(world):
    profiler = shutil.copy("/usr/bin/env", world.folder / "ncu")
    result = world.run("run", "--trace", profiler)
    assert "CUDA_INJECTION64_PATH" not in result.stdout and "not traced: it is a profiler" in result.stderr


def test_the_jobs_own_libcupti_is_preferred_to_the_systems(world):
    packages = install(world).parent / "site-packages"
    own = packages / "nvidia/cu13/lib"
    own.mkdir(parents=True)
    shutil.copy(world.folder / "lib/libcupti.so.13", own)
    shutil.copy(world.folder / "lib/libnvidia-ml.so.1", packages / "framework.so")
    job = Traced(world, *PYTHON, "-m", "fake_cuda").do(f"ctypes.CDLL('{packages}/framework.so'); use()")
    assert set(re.findall(r"\S+(?=/libcupti)", world.path(f"/proc/{job.pid}/maps").read_text())) == {str(own)}
    assert job.report()["unfreed_bytes"] == 0


def test_a_limit_on_file_sizes_neither_kills_run_nor_stops_the_command(world):
    result = world.run("-c", 'ulimit -f 1000; exec "$0" run --trace -- true', PRODUCT, program="sh")
    assert result.status == 0 and "the command is not traced: cannot make its files" in result.stderr


def test_without_the_option_nothing_is_injected(world):
    report = c_job(world, options=["--format", "json"]).report()
    assert (report["trace"], report["unfreed_bytes"], report["limits"]) == (None, None, [])


def test_the_tracer_needs_only_libc_and_exports_only_its_entry():
    elf = subprocess.run(["readelf", "--wide", "--dynamic", "--dyn-syms", BUILD / "libgpumemtop-tracer.so"],
                         check=True, capture_output=True, text=True).stdout
    # Before glibc 2.34, the others were files of their own.
    assert set(re.findall(r"NEEDED.*\[([\w+]+)", elf)) - {"libdl", "libpthread"} == {"libc"}
    assert re.findall(r"(?m)(?:FUNC|OBJECT) +GLOBAL +\w+ +\d+ (\w+)$", elf) == ["InitializeInjection"]
