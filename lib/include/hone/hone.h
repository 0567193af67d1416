/* Hone for C99: bundles and the built-in routines, on an application's own queue.
 *
 * hone_last_error() says why a call failed. One with wrong arguments enqueues nothing. Wait lists and events
 * are as in OpenCL: `done`, unless NULL, receives an event for the caller to release. In a struct, 0 or NULL
 * asks for the default.
 */
#ifndef HONE_HONE_H
#define HONE_HONE_H

#include <stddef.h>
#include <stdint.h>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#include <CL/cl.h>

#define HONE_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C */

typedef enum hone_status {
    HONE_OK = 0,
    HONE_ERROR_INPUT = 1,  /* a file, a variable or an argument is wrong */
    HONE_ERROR_DEVICE = 2, /* the driver refused, or the device is too small */
    HONE_ERROR_OUT_OF_MEMORY = 3,
    HONE_ERROR_OTHER = 4
} hone_status;

/* Why this thread's latest failed call failed. It is good until the thread's next failure, and never NULL. */
HONE_API const char* hone_last_error(void);

/* Bundles */

/* A bundle's kernels on one queue. Any threads may launch it at once. */
typedef struct hone_kernel hone_kernel;

typedef struct hone_variable {
    const char* name;
    int64_t value;
} hone_variable;

/* As for clSetKernelArg: {sizeof buffer, &buffer} or {sizeof number, &number}. */
typedef struct hone_argument {
    size_t size;
    const void* value;
} hone_argument;

/* On failure, *kernel is NULL. Nothing is built until a size is asked for. */
HONE_API hone_status hone_kernel_open(const char* path, cl_command_queue queue, hone_kernel** kernel);
HONE_API hone_status hone_kernel_open_memory(const void* bytes, size_t size, cl_command_queue queue,
                                             hone_kernel** kernel);

/* Gives a variable a value for the calls that leave it out, as `--set` reads it: "0.5", "half", "[8, 8]". No
 * other thread may be using the kernel. */
HONE_API hone_status hone_kernel_set(hone_kernel* kernel, const char* name, const char* value);

/* The arguments are the campaign's inputs and outputs in the order that it declares them: either those alone,
 * or together with every value that no parameter changes. */
HONE_API hone_status hone_kernel_launch(hone_kernel* kernel, size_t variable_count,
                                        const hone_variable* variables, size_t argument_count,
                                        const hone_argument* arguments, cl_uint after_count,
                                        const cl_event* after, cl_event* done);

/* Builds what a launch at this size would run. Unless `choice` is NULL, it receives a line that tells the
 * configuration and why it was chosen, which is good until the thread's next call of this function. */
HONE_API hone_status hone_kernel_prepare(hone_kernel* kernel, size_t variable_count,
                                         const hone_variable* variables, const char** choice);

/* Launches that were enqueued still run. NULL is allowed. */
HONE_API void hone_kernel_close(hone_kernel* kernel);

/* Routines. Each is as in its C++ header, and reads its user's winners from $HONE_DB, else hone.db. Distances
 * are in elements. */

typedef enum hone_type {
    HONE_FLOAT32 = 0,
    HONE_FLOAT64 = 1,
    HONE_FLOAT16 = 2,
    HONE_INT8 = 3,
    HONE_INT32 = 4,
    HONE_COMPLEX64 = 5,
    HONE_COMPLEX128 = 6
} hone_type;

typedef enum hone_order { HONE_ROW_MAJOR = 0, HONE_COLUMN_MAJOR = 1 } hone_order;

typedef struct hone_matrix {
    cl_mem buffer;
    uint64_t rows, columns;
    hone_type type;
    hone_order order;
    uint64_t leading_dimension, offset, batch, batch_stride;
} hone_matrix;

typedef struct hone_complex {
    double real, imaginary;
} hone_complex;

/* D = alpha A B + beta C. `c` may be NULL, for D itself. */
HONE_API hone_status hone_gemm(cl_command_queue queue, hone_complex alpha, const hone_matrix* a,
                               const hone_matrix* b, hone_complex beta, const hone_matrix* c,
                               const hone_matrix* d, cl_uint after_count, const cl_event* after,
                               cl_event* done);

typedef struct hone_vector {
    cl_mem buffer;
    uint64_t size;
    hone_type type;
    uint64_t offset;
} hone_vector;

/* `result` receives two numbers of x's type at `result_offset`, whose sum is the answer. */
HONE_API hone_status hone_sum(cl_command_queue queue, const hone_vector* x, cl_mem result,
                              uint64_t result_offset, cl_uint after_count, const cl_event* after,
                              cl_event* done);
HONE_API hone_status hone_dot(cl_command_queue queue, const hone_vector* x, const hone_vector* y,
                              cl_mem result, uint64_t result_offset, cl_uint after_count,
                              const cl_event* after, cl_event* done);

/* `shape` and `strides` have `rank` items. Without strides it is row-major, with no gap. */
typedef struct hone_tensor {
    cl_mem buffer;
    size_t rank;
    const uint64_t* shape;
    hone_type type;
    const int64_t* strides;
    uint64_t offset;
} hone_tensor;

typedef enum hone_fft_norm {
    HONE_NORM_BACKWARD = 0,
    HONE_NORM_ORTHO = 1,
    HONE_NORM_FORWARD = 2,
    HONE_NORM_NONE = 3
} hone_fft_norm;

/* With no axes, it transforms all. */
typedef struct hone_fft_options {
    size_t axis_count;
    const int* axes;
    hone_fft_norm norm;
    int inverse;
} hone_fft_options;

/* The transform is real if the signal's type is. `options` may be NULL, for a forward transform of all axes.
 */
HONE_API hone_status hone_fft(cl_command_queue queue, const hone_tensor* x, const hone_tensor* y,
                              const hone_fft_options* options, cl_uint after_count, const cl_event* after,
                              cl_event* done);

typedef struct hone_point_cloud {
    uint64_t count;
    cl_mem coordinates, scales;
    int has_covariances;
} hone_point_cloud;

typedef struct hone_rigid_transform {
    double rotation[9], translation[3];
} hone_rigid_transform;

/* `type` is that of every buffer, and `dim` is 2 or 3. With no transforms, there is one cost, of B as it is.
 */
typedef struct hone_expdist_options {
    hone_type type;
    int dim, normalised;
    size_t transform_count;
    const hone_rigid_transform* transforms;
    int rotates_scales_only;
    uint64_t result_offset;
} hone_expdist_options;

/* `result` receives a cost for each transform of B. */
HONE_API hone_status hone_expdist(cl_command_queue queue, const hone_point_cloud* a,
                                  const hone_point_cloud* b, cl_mem result,
                                  const hone_expdist_options* options, cl_uint after_count,
                                  const cl_event* after, cl_event* done);

/* Drops what the routines keep between calls, and with it their hold on contexts. */
HONE_API void hone_clear_routine_cache(void);

/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#ifdef __cplusplus
}
#endif

#endif
