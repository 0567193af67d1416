// An ordinary OpenCL program, which knows nothing of Hone. `hone capture` makes campaigns of its two kernels.

#include <stdio.h>
#include <stdlib.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { width = 512, height = 256 };

static const char* source =
    "kernel void blur(global float* out, global const float* in)\n"
    "{\n"
    "    const int x = get_global_id(0), width = get_global_size(0), row = get_global_id(1) * width;\n"
    "    out[row + x] = (in[row + max(x - 1, 0)] + in[row + x] + in[row + min(x + 1, width - 1)]) / 3;\n"
    "}\n"
    "kernel void brighten(global float* pixels, float gain, int count)\n"
    "{\n"
    "    for (int i = get_global_id(0) * STEP; i < count; i += get_global_size(0) * STEP)\n"
    "        for (int j = i; j < min(i + STEP, count); ++j)\n"
    "            pixels[j] *= gain;\n"
    "}\n";

static void check(cl_int code)
{
    if (code != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", code);
        exit(1);
    }
}

int main(void)
{
    static float pixels[width * height];
    const cl_int count = width * height;
    for (int i = 0; i < count; ++i)
        pixels[i] = (float)(i * 37 % 101);

    cl_platform_id platform;
    cl_device_id device;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 1, &device, "-D STEP=1", NULL, NULL));
    cl_mem in = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof pixels, pixels, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof pixels, NULL, NULL);

    cl_kernel blur = clCreateKernel(program, "blur", NULL);
    const size_t image[] = {width, height};
    check(clSetKernelArg(blur, 0, sizeof out, &out));
    check(clSetKernelArg(blur, 1, sizeof in, &in));
    check(clEnqueueNDRangeKernel(queue, blur, 2, NULL, image, NULL, 0, NULL, NULL));

    cl_kernel brighten = clCreateKernel(program, "brighten", NULL);
    const cl_float gain = 1.1f;
    const size_t items = 1024, group = 64;
    check(clSetKernelArg(brighten, 0, sizeof out, &out));
    check(clSetKernelArg(brighten, 1, sizeof gain, &gain));
    check(clSetKernelArg(brighten, 2, sizeof count, &count));
    for (int round = 0; round < 3; ++round)
        check(clEnqueueNDRangeKernel(queue, brighten, 1, NULL, &items, &group, 0, NULL, NULL));

    check(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof pixels, pixels, 0, NULL, NULL));
    double sum = 0;
    for (int i = 0; i < count; ++i)
        sum += pixels[i];
    printf("mean brightness: %.9f\n", sum / count);
    return 0;
}
