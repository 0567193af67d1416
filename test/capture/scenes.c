// scenes NAME: uses OpenCL in one of the ways that a capture must cope with, and prints all that it can observe.
// $PLATFORM is the index of the platform to use.

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#define CHECK(call) ((call) == CL_SUCCESS ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(1)))
#define SET(kernel, index, value) CHECK(clSetKernelArg(kernel, index, sizeof(value), &(value)))

enum { count = 1024 };

static const char* add_source = "kernel void add(global int* y, int a) { y[get_global_id(0)] += a; }";

static _Thread_local cl_device_id device;
static _Thread_local cl_context context;
static _Thread_local cl_command_queue queue;

static void open_device(cl_command_queue_properties properties)
{
    cl_platform_id platforms[8];
    CHECK(clGetPlatformIDs(8, platforms, NULL));
    CHECK(clGetDeviceIDs(platforms[getenv("PLATFORM") ? atoi(getenv("PLATFORM")) : 0], CL_DEVICE_TYPE_ALL, 1,
                         &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, properties, NULL);
}

static cl_program build(const char* source, const char* options)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, options, NULL, NULL));
    return program;
}

/// Its ints count up from `first`.
static cl_mem counting(size_t length, int first, cl_mem_flags flags)
{
    int* numbers = aligned_alloc(4096, (length * sizeof(int) + 4095) / 4096 * 4096);
    for (size_t i = 0; i < length; ++i)
        numbers[i] = first + (int)i;
    return clCreateBuffer(context, flags & CL_MEM_USE_HOST_PTR ? flags : flags | CL_MEM_COPY_HOST_PTR,
                          length * sizeof(int), numbers, NULL);
}

static cl_mem part_of(cl_mem whole, size_t first, size_t length)
{
    const cl_buffer_region region = {first * sizeof(int), length * sizeof(int)};
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
}

static void launch(cl_kernel kernel, size_t items, size_t group)
{
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, group ? &group : NULL, 0, NULL, NULL));
}

static cl_kernel add_kernel(cl_program program, cl_mem y, int a)
{
    cl_kernel kernel = clCreateKernel(program, "add", NULL);
    SET(kernel, 0, y);
    SET(kernel, 1, a);
    return kernel;
}

static unsigned checksum(cl_mem buffer)
{
    size_t size = 0;
    CHECK(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
    unsigned char* bytes = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, size, 0, NULL, NULL, NULL);
    unsigned sum = 0;
    for (size_t i = 0; i < size; ++i)
        sum = sum * 31 + bytes[i];
    CHECK(clEnqueueUnmapMemObject(queue, buffer, bytes, 0, NULL, NULL));
    CHECK(clFinish(queue));
    return sum;
}

static void memory(void)
{
    open_device(0);
    cl_program program = build(
        "kernel void parts(global int* y, global const int* x) { y[get_global_id(0)] = 3 * x[get_global_id(0)]; }\n"
        "kernel void within(global int* part, global const int* whole)\n"
        "{ part[get_global_id(0)] = -whole[get_global_id(0)]; }\n"
        "kernel void twice(global float* y, global const int* x) { y[get_global_id(0)] = x[get_global_id(0)]; }\n"
        "kernel void hosted(global int* y, constant int* hidden, global int* none, local int* work)\n"
        "{ work[get_local_id(0)] = hidden[get_global_id(0)]; barrier(CLK_LOCAL_MEM_FENCE);\n"
        "  y[get_global_id(0)] += work[get_local_size(0) - 1 - get_local_id(0)] + (none != 0); }\n",
        "");
    cl_mem whole = counting(4 * count, 0, 0), front = part_of(whole, count, count);
    cl_mem back = part_of(whole, 3 * count, count), none = NULL;
    cl_kernel kernel = clCreateKernel(program, "parts", NULL);
    SET(kernel, 0, back);
    SET(kernel, 1, front);
    launch(kernel, count, 0);
    kernel = clCreateKernel(program, "within", NULL);
    SET(kernel, 0, front);
    SET(kernel, 1, whole);
    launch(kernel, count, 0);
    printf("%u\n", checksum(whole));

    cl_mem both = counting(count, 5, 0);
    kernel = clCreateKernel(program, "twice", NULL);
    SET(kernel, 0, both);
    SET(kernel, 1, both);
    const size_t offset = 100, items = 500;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &items, NULL, 0, NULL, NULL));
    printf("%u\n", checksum(both));

    cl_mem host = counting(count, 7, CL_MEM_USE_HOST_PTR), hidden = counting(count, 9, CL_MEM_HOST_NO_ACCESS);
    int* mapped = clEnqueueMapBuffer(queue, host, CL_TRUE, CL_MAP_WRITE, 0, sizeof(int), 0, NULL, NULL, NULL);
    *mapped = 12345;
    CHECK(clEnqueueUnmapMemObject(queue, host, mapped, 0, NULL, NULL));
    kernel = clCreateKernel(program, "hosted", NULL);
    SET(kernel, 0, host);
    SET(kernel, 1, hidden);
    SET(kernel, 2, none);
    CHECK(clSetKernelArg(kernel, 3, 32 * sizeof(int), NULL));
    launch(kernel, count, 32);
    printf("%u\n", checksum(host));
}

static void values(void)
{
    open_device(0);
    cl_program program = build(
        "typedef float real; typedef struct { char tag; float gain; } Setting;\n"
        "kernel void values(global ulong* y, real a, float zero, float odd, float far, long least, ulong most,\n"
        "                   int8 eight, float3 three, Setting setting, global Setting* null)\n"
        "{ y[0] = as_uint(a); y[1] = as_uint(zero); y[2] = as_uint(odd); y[3] = as_uint(far); y[4] = least;\n"
        "  y[5] = most; y[6] = eight.s7; y[7] = as_uint(three.z); null->gain = setting.gain + setting.tag; }\n"
        "kernel void picture(write_only image2d_t out, read_only image2d_t in, sampler_t how)\n"
        "{ int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
        "  write_imagef(out, at, 1 + read_imagef(in, how, (float2)(at.x * 0.07f, at.y * 0.11f))); }\n",
        "");
    cl_mem y = counting(16, 0, 0), settings = counting(2, 0, 0);
    const float a = 0.1f, zero = -0.0f, odd = nanf("7"), far = -INFINITY;
    const cl_long least = CL_LONG_MIN;
    const cl_ulong most = CL_ULONG_MAX;
    const cl_int8 eight = {{1, 2, 3, 4, 5, 6, 7, -8}};
    const cl_float3 three = {{1e-45f, 3e38f, 7.038531e-26f}};
    static const struct {
        char tag;
        float gain;
    } setting = {3, 0.5f};
    cl_kernel kernel = clCreateKernel(program, "values", NULL);
    SET(kernel, 0, y);
    SET(kernel, 1, a);
    SET(kernel, 2, zero);
    SET(kernel, 3, odd);
    SET(kernel, 4, far);
    SET(kernel, 5, least);
    SET(kernel, 6, most);
    SET(kernel, 7, eight);
    SET(kernel, 8, three);
    SET(kernel, 9, setting);
    SET(kernel, 10, settings);
    CHECK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    printf("%u %u\n", checksum(y), checksum(settings));

    unsigned char pixels[16 * 8 * 4];
    for (size_t i = 0; i < sizeof pixels; ++i)
        pixels[i] = (unsigned char)(i * 29);
    const cl_image_format bytes = {CL_BGRA, CL_UNORM_INT8}, floats = {CL_RGBA, CL_FLOAT};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 8};
    cl_mem in = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &bytes, &shape, pixels, NULL);
    static float blank[sizeof pixels];
    cl_mem out = clCreateImage(context, CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, &floats, &shape, blank, NULL);
    cl_sampler how = clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, NULL);
    kernel = clCreateKernel(program, "picture", NULL);
    SET(kernel, 0, out);
    SET(kernel, 1, in);
    SET(kernel, 2, how);
    const size_t origin[] = {0, 0, 0}, region[] = {16, 8, 1};
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, region, NULL, 0, NULL, NULL));
    cl_mem copy = counting(sizeof pixels, 0, 0);
    CHECK(clEnqueueCopyImageToBuffer(queue, out, copy, origin, region, 0, 0, NULL, NULL));
    printf("%u\n", checksum(copy));
}

static void write_text(const char* name, const char* text)
{
    FILE* file = fopen(name, "w");
    fputs(text, file);
    fclose(file);
}

static void sources(void)
{
    open_device(0);
    mkdir("headers", 0777);
    write_text("headers/outer.h", "#include \"../inner.h\"\n#define FACTOR (BASE + 1)\n");
    write_text("inner.h", "#define BASE 6\n");
    const char* strings[] = {"#include \"outer.h\"\nkernel __attribute__((reqd_work_group_size(BLOCK, 1, 1))) vo",
                             "id pieces(global T* y) { T table[] = TABLE; y[get_global_id(0)] *= FACTOR + table[1]; }"
                             "past the length"};
    const size_t lengths[] = {0, strlen(strings[1]) - strlen("past the length")};
    cl_program program = clCreateProgramWithSource(context, 2, strings, lengths, NULL);
    CHECK(clBuildProgram(program, 1, &device, "-I headers -D BLOCK=16 -DT=int -DTABLE={1,2} -DUNUSED=3", NULL, NULL));
    remove("headers/outer.h");
    remove("inner.h");
    cl_mem y = counting(count, 1, 0);
    cl_kernel kernel = clCreateKernel(program, "pieces", NULL);
    SET(kernel, 0, y);
    launch(kernel, count, 16);

    const char *texts[] = {"int next(int x);", "#include \"next.h\"\nint next(int x) { return x + 1; }",
                           "#include \"next.h\"\n"
                           "kernel void linked(global int* y) { y[get_global_id(0)] = next(y[get_global_id(0)]); }"},
               *name = "next.h";
    cl_program units[3];
    for (int i = 0; i < 3; ++i)
        units[i] = clCreateProgramWithSource(context, 1, &texts[i], NULL, NULL);
    for (int i = 1; i < 3; ++i)
        CHECK(clCompileProgram(units[i], 1, &device, "", 1, units, &name, NULL, NULL));
    kernel = clCreateKernel(clLinkProgram(context, 1, &device, "", 2, units + 1, NULL, NULL, NULL), "linked", NULL);
    SET(kernel, 0, y);
    launch(kernel, count, 0);
    printf("%u\n", checksum(y));
}

static void refused(void)
{
    open_device(0);
    cl_program program = build("kernel void binary(global int* y) { y[0] += 1; }", "");
    size_t size = 0;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char* binary = malloc(size);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_mem y = counting(count, 0, 0), large = counting(1 << 19, 0, 0);
    cl_kernel kernel = clCreateKernel(program, "binary", NULL);
    SET(kernel, 0, y);
    launch(kernel, 1, 0);

    program = build("kernel void shared(global int* y, global int* x) { x[0] = y[0] += 2; }\n"
                    "kernel void large(global int* y) { y[0] = 3; }\n"
                    "kernel void small(global int* y) { y[0] += 4; }\n"
                    // It stands for any result that varies from run to run.
                    "kernel void varies(global ulong* y) { y[1] = (ulong)y; atomic_inc((global int*)y); }\n",
                    "");
    kernel = clCreateKernel(program, "shared", NULL);
    SET(kernel, 0, y);
    CHECK(clSetKernelArgSVMPointer(kernel, 1, clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0)));
    launch(kernel, 1, 0);
    const char* names[] = {"large", "small", "varies"};
    const cl_mem buffers[] = {large, y, counting(4, 0, 0)};
    for (int i = 0; i < 3; ++i) {
        kernel = clCreateKernel(program, names[i], NULL);
        SET(kernel, 0, buffers[i]);
        launch(kernel, 1, 0);
    }
    printf("%u %u\n", checksum(y), checksum(large));
}

/// The launch waits for something that the program does only afterwards, and another queue overwrites its
/// buffer as soon as it is done.
static void events(void)
{
    open_device(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_command_queue other = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem y = counting(count, 0, 0), kept = counting(count, 0, 0), start = counting(count, 50, 0);
    cl_kernel kernel = add_kernel(build(add_source, ""), y, 2);
    cl_event gate = clCreateUserEvent(context, NULL), filled, launched;
    const size_t items = count, bytes = count * sizeof(int), too_many = 1 << 20;
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &too_many, &too_many, 0, NULL, NULL));
    CHECK(clEnqueueCopyBuffer(other, start, y, 0, 0, bytes, 1, &gate, &filled));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 1, &filled, &launched));
    CHECK(clEnqueueCopyBuffer(other, y, kept, 0, 0, bytes, 1, &launched, NULL));
    CHECK(clEnqueueCopyBuffer(other, start, y, 0, 0, bytes, 0, NULL, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFlush(other));
    CHECK(clFlush(queue));
    CHECK(clFinish(other));

    cl_command_type type = 0;
    cl_ulong properties = 0, time = 0;
    CHECK(clGetEventInfo(launched, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    printf("%u %u %x %d %d\n", checksum(y), checksum(kept), type, (int)properties,
           clGetEventProfilingInfo(launched, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
}

static void* add_often(void* result)
{
    open_device(0);
    cl_mem y = counting(count, 0, 0);
    cl_kernel kernel = add_kernel(build(add_source, ""), y, 1);
    for (int i = 0; i < 500; ++i)
        launch(kernel, count, 64);
    *(unsigned*)result = checksum(y);
    return NULL;
}

/// Two processes of three threads, each with its own context. The child ends without its exit handlers.
static void crowd(void)
{
    const pid_t child = fork();
    pthread_t threads[3];
    unsigned sums[3];
    open_device(0);
    build(add_source, "");
    for (int i = 0; i < 3; ++i)
        pthread_create(&threads[i], NULL, add_often, &sums[i]);
    for (int i = 0; i < 3; ++i)
        pthread_join(threads[i], NULL);
    int status = 0;
    if (child != 0)
        waitpid(child, &status, 0);
    printf("%u %u %u %d\n", sums[0], sums[1], sums[2], status);
    fflush(stdout);
    if (child == 0)
        _exit(0);
}

/// A small trial, a launch that changes nothing, and then the real work.
static void warm_up(void)
{
    open_device(0);
    cl_program program = build(add_source, "");
    cl_mem y = counting(count, 0, 0);
    const int steps[][2] = {{64, 1}, {count, 0}, {count, 7}, {count, 8}};
    for (int i = 0; i < 4; ++i) {
        launch(add_kernel(program, y, steps[i][1]), steps[i][0], 64);
        printf("%u\n", checksum(y));
    }
}

int main(int argc, char** argv)
{
    const char* names[] = {"memory", "values", "sources", "refused", "events", "crowd", "warm-up"};
    void (*const scenes[])(void) = {memory, values, sources, refused, events, crowd, warm_up};
    for (size_t i = 0; argc == 2 && i < sizeof names / sizeof *names; ++i) {
        if (strcmp(argv[1], names[i]) == 0) {
            scenes[i]();
            return 0;
        }
    }
    return 2;
}
