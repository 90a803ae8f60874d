// The program that test_run.c runs. Its argument names a scene. It is built with -rdc, together with other_file.cu.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct Node {
    Node *next;
    int *value;
};

struct Walk {
    int steps;
    float scale;
    Node *first;
};

extern __constant__ int weight;
extern __device__ int visits;
__device__ int weighted(int value);

__global__ void fill(int *values, int value)
{
    values[threadIdx.x] = value + threadIdx.x;
}

// It finds most of its memory through pointers in a struct and in buffers.
__global__ void walk(Walk path, double offset, int *sum)
{
    for (Node *node = path.first; path.steps-- > 0; node = node->next)
        *sum += weighted(*node->value);
    *sum = *sum * path.scale + offset;
}

__global__ void old_names(int *values)
{
    values[threadIdx.x] = __shfl_xor((int)threadIdx.x, 1) + __popc(__ballot(threadIdx.x < 5)) + __any(threadIdx.x == 3);
}

__global__ void spin(volatile int *flag)
{
    while (!*flag) {
    }
}

__global__ void needs_turing(int *values)
{
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(values[threadIdx.x]));
}

__global__ void endless(unsigned *count)
{
    while (atomicAdd(count, 2) != 1) {
    }
}

static int read(const int *value)
{
    int copy = 0;
    cudaMemcpy(&copy, value, sizeof copy, cudaMemcpyDeviceToHost);
    return copy;
}

// Three launches of fill, and one of walk over 10 + 1, 20 + 2, 30 + 3, and the count of visits, which is then 3.
static void run_list(int *sum)
{
    int three = 3;
    cudaMemcpyToSymbol(weight, &three, sizeof three);
    Node node = { NULL, NULL }, *first = NULL;
    cudaGetSymbolAddress((void **)&node.value, visits);
    for (int i = 3; i >= 0; i--) {
        cudaMalloc(&first, sizeof node);
        cudaMemcpy(first, &node, sizeof node, cudaMemcpyHostToDevice);
        if (i == 0)
            break;
        int *values = NULL;
        cudaMalloc(&values, 32 * sizeof *values);
        fill<<<1, 32>>>(values, 10 * i);
        node = Node{ first, values + i };
    }
    walk<<<1, 1>>>(Walk{ 4, 2.0f, first }, -0.5, sum);
    printf("sum %d\n", read(sum));
}

static void run_old_names(int *values)
{
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    old_names<<<1, 32>>>(values);
    cudaThreadSynchronize();
    printf("%d kHz, %d\n", properties.clockRate, read(values + 6));
    cudaThreadExit();
}

int main(int, char **arguments)
{
    auto is = [=](const char *scene) { return strcmp(arguments[1], scene) == 0; };
    if (is("twins") && fork() > 0)
        wait(NULL);
    int *values = NULL;
    if (chdir("/") != 0 || cudaMalloc(&values, 32 * sizeof *values) != cudaSuccess)
        return 100;
    if (is("list"))
        return run_list(values), 0;
    if (is("old"))
        return run_old_names(values), 0;
    if (is("idle"))
        return 0;

    fill<<<1, is("too_wide") ? 2000 : 32>>>(is("fault") ? NULL : values, 1);
    if (is("queued"))
        _exit(0);
    if (is("unwaited"))
        return 0;
    if (is("helper") && fork() == 0)
        exit(0);
    if (is("helper") && system("true") == 0)
        wait(NULL);
    if (is("spin"))
        spin<<<1, 1>>>(values + 31), cudaMemset(values, 0, 4), spin<<<1, 1>>>(values);
    if (is("endless"))
        cudaMemset(values, 0, 4), endless<<<1, 1>>>((unsigned *)values);
    if (is("turing"))
        needs_turing<<<1, 32>>>(values);
    if (is("graphics"))
        cudaGraphicsUnregisterResource(NULL);
    cudaDeviceSynchronize();
    if (is("interrupt"))
        raise(SIGINT);
    if (is("abort"))
        abort();
    if (is("_exit"))
        _exit(0);
    puts("done");
    return is("fail") ? 7 : 0;
}
