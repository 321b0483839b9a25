// Takes one step for each line on stdin, and answers "ok PID". test_trace_steps.py has the right figures.
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

static const size_t MIB = 1 << 20;

__device__ char table[64 * MIB];

__global__ void touch_table(int index)
{
    table[index] = 1;
}

__global__ void use_heap()
{
    char *block = (char *)malloc(100);
    table[0] = block != nullptr;
    free(block);
}

__global__ void use_large_array(int index)
{
    volatile char local[16 * 1024];
    local[index] = 1;
    table[0] = local[index + 1];
}

static cudaError_t allocate_blocks(size_t bytes)
{
    cudaError_t status = cudaSuccess;
    void *block = nullptr;
    for (int i = 0; i < 100 && status == cudaSuccess; i++)
        status = cudaMalloc(&block, bytes);
    return status;
}

static cudaError_t take_step(int step)
{
    static void *pooled;
    switch (step) {
    case 0:
        return cudaFree(nullptr);
    case 1:
        return allocate_blocks(1);
    case 2:
        return allocate_blocks(MIB + 1);
    case 3:
        touch_table<<<1, 1>>>(0);
        return cudaDeviceSynchronize();
    case 4:
        use_heap<<<1, 1>>>();
        return cudaDeviceSynchronize();
    case 5:
        return cudaDeviceSetLimit(cudaLimitStackSize, 8 * 1024);
    case 6:
        use_large_array<<<1, 1>>>(0);
        return cudaDeviceSynchronize();
    case 7:
        return cudaMallocAsync(&pooled, 100 * MIB, 0);
    case 8:
        return cudaFreeAsync(pooled, 0);
    default:
        return cudaDeviceSynchronize();
    }
}

int main()
{
    char line[100];
    for (int step = 0; fgets(line, sizeof line, stdin); step++) {
        cudaError_t status = take_step(step);
        printf("%s %d\n", status == cudaSuccess ? "ok" : cudaGetErrorName(status), getpid());
        fflush(stdout);
    }
}
