#include <cmath>
#include <complex>
#include <map>
#include <numbers>

#include "devices/posing.hpp"
#include "hone/compensated.hpp"
#include "hone/expdist.hpp"
#include "hone/fft.hpp"
#include "hone/gemm.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {
namespace {

template <class T>
cl::Buffer buffer_of(std::vector<T> values)
{
    return {tested_device().context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data()};
}

template <class T>
std::vector<T> content_of(const cl::CommandQueue& queue, const cl::Buffer& buffer)
{
    std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
    cl::copy(queue, buffer, values.begin(), values.end());
    return values;
}

/// Large enough for each device's largest default tile.
void check_gemm_call(const cl::CommandQueue& queue)
{
    constexpr std::size_t side = 1409, depth = 19;
    std::vector<float> a(side * depth), b(depth * side), wanted(side * side);
    for (std::size_t i = 0; i < a.size(); ++i) {
        a[i] = static_cast<float>(i % 7);
        b[i] = static_cast<float>(i % 11);
    }
    for (std::size_t i = 0; i < wanted.size(); ++i)
        for (std::size_t k = 0; k < depth; ++k)
            wanted.data()[i] += a.data()[i / side * depth + k] * b.data()[k * side + i % side];
    const cl::Buffer left = buffer_of(a), right = buffer_of(b),
                     product = buffer_of(std::vector<float>(side * side));
    gemm(queue, {left(), side, depth}, {right(), depth, side}, {product(), side, side});
    CHECK((content_of<float>(queue, product) == wanted));
}

void check_sum_calls(const cl::CommandQueue& queue)
{
    constexpr std::size_t count = 1'000'003;
    const cl::Buffer threes = buffer_of(std::vector<float>(count, 3)),
                     result = buffer_of(std::vector<float>(2));
    sum(queue, {threes(), count}, result);
    CHECK(content_of<float>(queue, result) == std::vector<float>{3 * count, 0});
    dot(queue, {threes(), count}, {threes(), count}, result);
    CHECK(content_of<float>(queue, result) == std::vector<float>{9 * count, 0});
    if (!tested_device().info.has_double)
        CHECK_CONTAINS(
            error_of([&] { sum(queue, {threes(), 4, ElementType::float64}, buffer_of<double>({0, 0})); }),
            "has no double precision");
}

/// The transform of an impulse at 1 is the roots of unity. This length fills 32 KiB.
void check_fft_call(const cl::CommandQueue& queue)
{
    constexpr std::size_t length = 4096;
    std::vector<std::complex<float>> impulse(length);
    impulse[1] = 1;
    const cl::Buffer signal = buffer_of(impulse);
    Fft(queue, {.shape = {length}}).forward(signal, signal);
    const auto roots = content_of<std::complex<float>>(queue, signal);
    double squares = 0;
    for (std::size_t k = 0; k < length; ++k)
        squares += std::norm(std::complex<double>(roots[k]) -
                             std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / length));
    CHECK(std::sqrt(squares / length) < 1e-6);
}

/// Every pair is one apart in x and in y, and its variances add up to 2.
void check_expdist_call(const cl::CommandQueue& queue)
{
    const std::vector<double> a(2 * 301, 0), b(2 * 299, 1), variances(301, 1);
    ExpDist expdist(queue,
                    {.type = tested_device().info.has_double ? ElementType::float64 : ElementType::float32});
    CHECK(expdist.cost({301, a, variances}, {299, b, std::span(variances).first(299)}) ==
          doctest::Approx(301 * 299 * std::exp(-1)).epsilon(1e-5));
}

TEST_CASE("the routines on the posed device" * doctest::skip())
{
    const cl::CommandQueue queue(tested_device().context, tested_device().device);
    REQUIRE(tested_device().info.type == "gpu");
    check_gemm_call(queue);
    check_sum_calls(queue);
    check_fft_call(queue);
    check_expdist_call(queue);
}

TEST_CASE("the posed limits" * doctest::skip())
{
    const DeviceContext& device = tested_device();
    const auto launch = [&](const std::string& body, std::size_t items) -> cl_int {
        cl::Program program(device.context, "kernel void k(global int* y) {" + body + "}");
        if (const cl_int code = program.build(); code != CL_SUCCESS)
            return code;
        cl::Kernel kernel(program, "k");
        CHECK(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device.device) == 32);
        const cl::Buffer y = buffer_of<int>({0});
        kernel.setArg(0, y);
        const cl::CommandQueue queue(device.context, device.device);
        const cl_int code = queue.enqueueNDRangeKernel(kernel, {}, items, items);
        return code != CL_SUCCESS ? code : queue.finish();
    };
    CHECK(device.info.max_work_group_size == 128);
    CHECK(launch("", 32) == CL_SUCCESS);
    CHECK(launch("", 64) == CL_INVALID_WORK_GROUP_SIZE);
    CHECK(launch("volatile local int a[8193]; a[*y] = 1;", 1) == CL_OUT_OF_RESOURCES);
    CHECK(launch("double x = *y; *y = x / 3;", 1) == CL_BUILD_PROGRAM_FAILURE);
    CHECK(launch("half x = *y; *y = x / 3;", 1) == CL_BUILD_PROGRAM_FAILURE);
    cl_int code = CL_SUCCESS;
    const cl::Image2D image(device.context, CL_MEM_READ_ONLY, {CL_RGBA, CL_FLOAT}, 4, 4, 0, nullptr, &code);
    CHECK(code == CL_INVALID_OPERATION);
}

/// Runs one of the cases above in a process of its own, since a process loads its drivers once.
void check_posed(const Pose& pose, const std::string& name)
{
    const CommandResult result = run_command(
        pose.around({{build_path("test/test-devices").string(), "--no-skip", "--test-case=" + name}}), 600);
    INFO(pose.devices);
    CHECK_CONTAINS(result.out + result.err, "1 passed");
    CHECK(result.exit.is_success());
}

TEST_CASE("the posing driver enforces what it reports")
{
    check_posed({"embedded", {{"kernel_work_group_size", 32}}}, "the posed limits");
}

TEST_CASE("every routine gives the right answer within other vendors' limits")
{
    for (const char* device : {"gfx90a", "arc", "embedded"})
        check_posed({device}, "the routines on the posed device");
}

TEST_CASE("a routine takes smaller groups where its kernels allow fewer work-items than the device")
{
    check_posed({"gfx90a", {{"kernel_work_group_size", 64}}}, "the routines on the posed device");
}

TEST_CASE("a campaign runs what fits each device, and passes over the rest")
{
    const std::map<std::string, std::vector<std::string>> statuses{
        {"gfx90a", {"ok", "ok", "over_limits"}},
        {"arc", {"ok", "ok", "ok"}},
        {"embedded", {"ok", "over_limits", "over_limits"}}};
    for (const auto& entry : statuses) {
        INFO(entry.first);
        const ScratchFolder folder;
        const Json tuning = Pose{entry.first}.document(folder, {"tune", write_reversal(folder)});
        CHECK(tuning["device"]["name"] == listed_device(entry.first).name);
        CHECK(tuning["best"]["verified"] == true);
        std::vector<std::string> found(3);
        for (const Json& result : tuning["results"])
            found.at(result["config"]["GROUP"] == 512  ? 2
                     : result["config"]["HELD"] == 512 ? 0
                                                       : 1) = result["status"];
        CHECK(found == entry.second);
    }
}

TEST_CASE("a routine's campaign in double precision is refused on a device without it")
{
    const ScratchFolder folder;
    const CommandResult result = Pose{"arc"}.run(folder, {"tune", source_path("configs/expdist.yaml")});
    CHECK(result.exit.code == 2);
    CHECK_CONTAINS(result.err, "A770 Graphics has no double precision");
}

}  // namespace
}  // namespace hone::detail
