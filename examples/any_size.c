/* Runs scale.hone, which computes y = 2x + 1, at hundreds of sizes that were never tuned, from four threads.
 *
 *   hone tune scale.yaml && hone export scale.yaml -o scale.hone
 *   cc -std=c99 any_size.c -pthread $(pkg-config --cflags --libs hone)
 *
 * With EMBEDDED defined, the bundle is compiled in, and no file is read.
 */
#define CL_TARGET_OPENCL_VERSION 120

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include <hone/hone.h>

#ifdef EMBEDDED
#include "scale.hone.h"
#endif

enum { THREADS = 4, CALLS = 100, LARGEST = 200000 };

static cl_context context;
static cl_command_queue queue;
static hone_kernel* scale;

/* Returns how many elements are wrong, counting the one after the last, which must stay as it was. */
static int wrong_at(int n, float* values)
{
    const size_t bytes = (size_t)(n + 1) * sizeof(float);
    for (int i = 0; i <= n; ++i)
        values[i] = (float)i;
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
    cl_mem y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);

    const hone_variable size = {"n", n};
    const hone_argument arguments[] = {{sizeof y, &y}, {sizeof x, &x}};
    if (hone_kernel_launch(scale, 1, &size, 2, arguments, 0, NULL, NULL) != HONE_OK) {
        fprintf(stderr, "%s\n", hone_last_error());
        exit(1);
    }

    clEnqueueReadBuffer(queue, y, CL_TRUE, 0, bytes, values, 0, NULL, NULL);
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    int wrong = values[n] != (float)n;
    for (int i = 0; i < n; ++i)
        wrong += values[i] != 2.0f * (float)i + 1;
    return wrong;
}

typedef struct Worker {
    pthread_t thread;
    unsigned random;
    int right;
} Worker;

static void* work(void* own)
{
    Worker* worker = own;
    float* values = malloc((LARGEST + 1) * sizeof(float));
    for (int call = 0; call < CALLS && values != NULL; ++call) {
        worker->random = worker->random * 1664525u + 1013904223u;
        worker->right += wrong_at(1 + (int)((worker->random >> 8) % LARGEST >> call % 16), values) == 0;
    }
    free(values);
    return NULL;
}

int main(void)
{
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);

#ifdef EMBEDDED
    const hone_status opened = hone_kernel_open_memory(scale_hone, sizeof scale_hone, queue, &scale);
#else
    const hone_status opened = hone_kernel_open("scale.hone", queue, &scale);
#endif
    if (opened != HONE_OK) {
        fprintf(stderr, "%s\n", hone_last_error());
        return 1;
    }

    Worker workers[THREADS];
    int right = 0;
    for (int i = 0; i < THREADS; ++i) {
        workers[i] = (Worker){.random = (unsigned)i};
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    for (int i = 0; i < THREADS; ++i) {
        pthread_join(workers[i].thread, NULL);
        right += workers[i].right;
    }
    printf("right at %d of %d sizes\n", right, THREADS * CALLS);

    hone_kernel_close(scale);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return right != THREADS * CALLS;
}
