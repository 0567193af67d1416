// This program defines some of OpenCL's functions itself, and so stands between Hone and the driver.

#include <cstdlib>
#include <utility>

#include <dlfcn.h>

#include "support/routine_calls.hpp"

namespace {

struct DriverFaults {
    std::string prologue;            ///< goes before every source
    bool loses_second_load = false;  ///< of a sum's whole tile
    bool poses_as_gpu = false;
    std::size_t max_kernel_items = 0;  ///< unless 0, every kernel's limit on a work-group
    int launches = 0;
};

DriverFaults faults;

}  // namespace

#define DRIVERS_OWN(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-*): OpenCL's header decides their names and parameters
cl_program clCreateProgramWithSource(cl_context context, cl_uint /*count*/, const char** texts,
                                     const size_t* lengths, cl_int* code)
{
    std::string source = faults.prologue + std::string(*texts, *lengths);
    if (faults.loses_second_load)
        source.insert(source.find("load_whole(x + at)"), "(real)(i != 1) * ");
    const char* text = source.c_str();
    return DRIVERS_OWN(clCreateProgramWithSource)(context, 1, &text, nullptr, code);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* written)
{
    const cl_int code = DRIVERS_OWN(clGetDeviceInfo)(device, name, size, value, written);
    if (name == CL_DEVICE_TYPE && value != nullptr && faults.poses_as_gpu)
        *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
    return code;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                                size_t size, void* value, size_t* written)
{
    const cl_int code = DRIVERS_OWN(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, written);
    if (name == CL_KERNEL_WORK_GROUP_SIZE && value != nullptr && faults.max_kernel_items > 0)
        *static_cast<size_t*>(value) = faults.max_kernel_items;
    return code;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* after,
                              cl_event* done)
{
    ++faults.launches;
    if (local != nullptr && faults.max_kernel_items > 0 &&
        hone::detail::element_count({local, local + rank}) > faults.max_kernel_items)
        return CL_INVALID_WORK_GROUP_SIZE;
    return DRIVERS_OWN(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local, waits, after,
                                               done);
}
// NOLINTEND(readability-*)

namespace hone::detail {
namespace {

struct FaultyDriver {
    cl::CommandQueue queue{tested_device().context, tested_device().device};

    FaultyDriver() = default;
    FaultyDriver(const FaultyDriver&) = delete;
    FaultyDriver& operator=(const FaultyDriver&) = delete;
    ~FaultyDriver()
    {
        faults = {};
        setenv("HONE_PROGRAM_CACHE", "off", 1);
        clear_routine_cache();
    }

    /// In programs whose macros meet the condition, each odd work-group does the work of the one before.
    static void miscompile_if(const std::string& condition)
    {
        faults.prologue =
            "#if " + condition + "\n#define get_group_id(axis) (get_group_id(axis) / 2 * 2)\n#endif\n";
    }
};

void check_fell_back(const Choice& choice, const std::string& reason)
{
    INFO(to_string(choice));
    REQUIRE_FALSE(choice.skipped.empty());
    CHECK_CONTAINS(choice.skipped.front(), reason);
}

TEST_CASE_FIXTURE(FaultyDriver, "each routine falls back from a miscompiled configuration, and is right")
{
    miscompile_if("WIDTH > 4 || PART_N > 4 || (defined ALIGNMENT && LANES > 1) || VECTOR_WIDTH > 1");
    for (const auto& [name, choice] : call_every_routine(queue))
        check_fell_back(choice, "fails a check against a known answer");
    // One that is small enough for the host to transform whole.
    check_fell_back(call_fft(queue, 200), "fails a check against a known answer");
}

TEST_CASE_FIXTURE(
    FaultyDriver,
    "a GPU's sum that loses one of its loads is caught once, and later calls and processes remember")
{
    const ScratchFolder cache;
    setenv("HONE_PROGRAM_CACHE", cache.path().c_str(), 1);
    faults.poses_as_gpu = true;
    faults.loses_second_load = true;
    const Choice first = call_sum(queue);
    check_fell_back(first, "unroll=8");
    CHECK(first.config.at("unroll") == Value(1));
    CHECK(std::exchange(faults.launches, 0) == 6);

    call_sum(queue);
    CHECK(std::exchange(faults.launches, 0) == 2);
    clear_routine_cache();
    CHECK(call_sum(queue).skipped == first.skipped);
    CHECK(std::exchange(faults.launches, 0) == 2);

    const cl::Buffer x = buffer_with(queue, std::vector(4, 1.0F));
    CHECK_CONTAINS(error_of<Error>([&] {
                       return prepare_sum(queue(), {x(), 4},
                                          {.config = {{"group_size", 256},
                                                      {"width", 4},
                                                      {"unroll", 8},
                                                      {"interleave", true},
                                                      {"aligned", true}}});
                   }),
                   "fails a check against a known answer");
}

TEST_CASE_FIXTURE(FaultyDriver, "a forced product that is miscompiled throws, and leaves D alone")
{
    miscompile_if("1");
    const std::vector<float> sevens(std::size_t{64} * 64, 7);
    const cl::Buffer a = buffer_with(queue, sevens), d = buffer_with(queue, sevens);
    CHECK_CONTAINS(error_of<Error>(
                       [&] { gemm(queue, {a(), 64, 64}, {a(), 64, 64}, {d(), 64, 64}, {.tile_width = 16}); }),
                   "fails a check against a known answer");
    CHECK(content_of<float>(queue, d) == sevens);
}

TEST_CASE_FIXTURE(FaultyDriver,
                  "each routine takes a smaller group where a kernel allows less than the device")
{
    faults.poses_as_gpu = true;
    faults.max_kernel_items = 16;
    for (const auto& [name, choice] : call_every_routine(queue))
        check_fell_back(choice, "passes the limit of 16 that the driver sets");
    const cl::Buffer a = buffer_with(queue, std::vector(std::size_t{256} * 256, 1.0F)),
                     d = buffer_with(queue, content_of<float>(queue, a));
    const auto product_with = [&](const GemmOptions& options) {
        return prepare_gemm(queue, {a(), 256, 256}, {a(), 256, 256}, {d(), 256, 256}, options);
    };
    CHECK(product_with({.config = {{"split_k", 1}}}).config.at("tile_m") == Value(16));
    CHECK_CONTAINS(error_of([&] { return product_with({.tile_width = 32}); }), "passes the limit of 16");

    faults.max_kernel_items = 200;
    clear_routine_cache();
    CHECK(call_sum(queue).config.at("group_size") == Value(128));
}

}  // namespace
}  // namespace hone::detail
