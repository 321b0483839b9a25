// Small programs to trace. The argument chooses one. Tests find lines by the comments in capitals.
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <thrust/device_vector.h>
#include <unistd.h>
#include <vector>

static const size_t MIB = 1 << 20;

#define CHECK(call) check(call, __LINE__)

static void check(cudaError_t status, int line)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "line %d: %s\n", line, cudaGetErrorName(status));
    exit(1);
}

__global__ void advance(unsigned *number)
{
    *number = *number * 31 + 7;
}

// Long enough for the driver to be read.
static void rest()
{
    usleep(100000);
}

static void *make_buffer(size_t bytes)
{
    void *buffer = nullptr;
    CHECK(cudaMalloc(&buffer, bytes)); // HELPER
    return buffer;
}

static void leak()
{
    thrust::device_vector<char> scratch(300 * MIB); // THRUST
    for (int i = 0; i < 10; i++) {
        float *result = nullptr;
        CHECK(cudaMalloc(&result, 10 * MIB)); // LEAK
    }
    make_buffer(4 * MIB); // CALLER
}

// The launch loads the kernel, which enlarges the context while the block is there.
static void work_briefly()
{
    unsigned *number = (unsigned *)make_buffer(100 * MIB);
    advance<<<1, 1>>>(number);
    CHECK(cudaFree(number));
}

static void run_out_of_memory()
{
    make_buffer(100 * MIB);
    rest();
    void *huge = nullptr;
    CHECK(cudaMalloc(&huge, 1024 * 1024 * MIB)); // TOO MUCH
}

static void allocate_in_other_ways()
{
    void *block = nullptr;
    size_t pitch = 0;
    CHECK(cudaMallocPitch(&block, &pitch, 1000, 20000)); // PITCH
    printf("%zu\n", pitch * 20000);
    CHECK(cudaMallocHost(&block, 8 * MIB));
    CHECK(cudaHostRegister(aligned_alloc(4096, 4 * MIB), 4 * MIB, 0));
    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    CHECK(cudaMallocArray(&array, &format, 2048, 2048));

    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t kept, destroyed;
    CHECK(cudaMemPoolCreate(&kept, &properties));
    CHECK(cudaMemPoolCreate(&destroyed, &properties));
    CHECK(cudaMallocFromPoolAsync(&block, 40 * MIB, kept, 0)); // OWN POOL
    CHECK(cudaMallocFromPoolAsync(&block, 10 * MIB, destroyed, 0));
    CHECK(cudaFreeAsync(block, 0));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemPoolDestroy(destroyed));
    CHECK(cudaDeviceSynchronize());
    rest();
}

// The graph has memory of its own, and another thread allocates during its capture.
static void capture_graph()
{
    unsigned *number = (unsigned *)make_buffer(sizeof *number);
    CHECK(cudaMemset(number, 0, sizeof *number));
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    void *block = nullptr;
    CHECK(cudaMallocAsync(&block, MIB, stream));
    CHECK(cudaDeviceSynchronize());

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMallocAsync(&block, 200 * MIB, stream));
    std::thread([] {
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        CHECK(cudaThreadExchangeStreamCaptureMode(&mode));
        make_buffer(2 * MIB);
    }).join();
    for (int i = 0; i < 10; i++)
        advance<<<1, 1, 0, stream>>>(number);
    CHECK(cudaFreeAsync(block, stream));
    cudaGraph_t graph;
    CHECK(cudaStreamEndCapture(stream, &graph));

    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    for (int i = 0; i < 100; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaStreamSynchronize(stream));
    unsigned result = 0;
    CHECK(cudaMemcpy(&result, number, sizeof result, cudaMemcpyDeviceToHost));
    printf("%u\n", result);
    rest();
}

static void reset()
{
    void *block = nullptr;
    CHECK(cudaMallocAsync(&block, 20 * MIB, 0));
    CHECK(cudaMalloc(&block, 100 * MIB)); // RESET
    rest();
    CHECK(cudaDeviceReset());
    make_buffer(10 * MIB);
    CHECK(cudaMallocAsync(&block, 4 * MIB, 0));
    CHECK(cudaDeviceSynchronize());
    rest();
}

// Each thread leaks 1 MiB. Meanwhile, the main thread forks.
static void use_threads_and_forks()
{
    CHECK(cudaFree(nullptr));
    std::vector<std::thread> threads;
    for (int i = 0; i < 8; i++)
        threads.emplace_back([] {
            for (int round = 0; round < 500; round++) {
                void *pooled = nullptr;
                CHECK(cudaMallocAsync(&pooled, 1000, cudaStreamPerThread));
                CHECK(cudaFree(make_buffer(1000 + round)));
                CHECK(cudaFreeAsync(pooled, cudaStreamPerThread));
            }
            make_buffer(MIB);
        });
    for (int i = 0; i < 20; i++) {
        pid_t child = fork();
        if (child == 0) {
            execlp("true", "true", nullptr);
            _exit(1);
        }
        int status = 1;
        waitpid(child, &status, 0);
        if (status != 0)
            exit(1);
    }
    for (std::thread &thread : threads)
        thread.join();
}

// For each line "measure SECONDS", answers the launches and the nanoseconds that they took.
static void launch_on_demand()
{
    using Clock = std::chrono::steady_clock;
    unsigned *number = (unsigned *)make_buffer(sizeof *number);
    for (double seconds = 0; scanf(" measure %lf", &seconds) == 1;) {
        long launches = 0;
        Clock::time_point start = Clock::now();
        do {
            for (int i = 0; i < 1000; i++, launches++)
                advance<<<1, 1>>>(number);
            CHECK(cudaDeviceSynchronize());
        } while (Clock::now() - start < std::chrono::duration<double>(seconds));
        printf("ok %ld %ld\n", launches, (long)std::chrono::nanoseconds(Clock::now() - start).count());
        fflush(stdout);
    }
    CHECK(cudaFree(number));
}

int main(int argc, char **argv)
{
    std::string name = argc > 1 ? argv[1] : "";
    if (name == "leak" || name == "killed")
        leak();
    else if (name == "healthy")
        CHECK(cudaFree(make_buffer(1024 * MIB)));
    else if (name == "brief")
        work_briefly();
    else if (name == "oom")
        run_out_of_memory();
    else if (name == "ways")
        allocate_in_other_ways();
    else if (name == "graph")
        capture_graph();
    else if (name == "reset")
        reset();
    else if (name == "threads")
        use_threads_and_forks();
    else if (name == "launches")
        launch_on_demand();
    else
        return 2;
    if (name == "killed")
        raise(SIGKILL);
}
