#include <cmath>
#include <thread>

#include "backend/opencl/devices.hpp"
#include "hone/hone.h"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

struct CProgram {
    DeviceContext device = open_device(0);
    cl::CommandQueue queue{device.context, device.device};

    template <class T>
    [[nodiscard]] cl::Buffer buffer(std::vector<T> values) const
    {
        return {queue, values.begin(), values.end(), false};
    }

    template <class T>
    [[nodiscard]] std::vector<T> read(const cl::Buffer& from) const
    {
        std::vector<T> values(from.getInfo<CL_MEM_SIZE>() / sizeof(T));
        queue.enqueueReadBuffer(from, CL_TRUE, 0, values.size() * sizeof(T), values.data());
        return values;
    }
};

std::string c_error(hone_status status)
{
    return status == HONE_ERROR_INPUT ? hone_last_error() : "status " + std::to_string(status);
}

TEST_CASE_FIXTURE(CProgram, "C launches a bundle, and gets a status and a message for each mistake")
{
    const std::string bytes = read_file(source_path("test/api/fixtures/version1.hone"));
    hone_kernel* kernel = nullptr;
    CHECK_CONTAINS(c_error(hone_kernel_open("absent.hone", queue(), &kernel)), "cannot read absent.hone");
    CHECK_CONTAINS(c_error(hone_kernel_open(nullptr, queue(), &kernel)), "the path is NULL");
    CHECK_CONTAINS(c_error(hone_kernel_open_memory(bytes.data(), 200, queue(), &kernel)), "damaged");
    CHECK_CONTAINS(c_error(hone_kernel_open_memory(bytes.data(), bytes.size(), nullptr, &kernel)),
                   "no command queue");
    CHECK(kernel == nullptr);
    REQUIRE(hone_kernel_open_memory(bytes.data(), bytes.size(), queue(), &kernel) == HONE_OK);

    const cl::Buffer y = buffer<int>({0});
    const auto launch = [&](hone_variable variable, std::vector<hone_argument> arguments) {
        return hone_kernel_launch(kernel, 1, &variable, arguments.size(), arguments.data(), 0, nullptr,
                                  nullptr);
    };
    const hone_argument output{sizeof(cl_mem), static_cast<const void*>(&y())};
    const int number = 0;
    CHECK(launch({"n", 998}, {output}) == HONE_OK);
    CHECK(read<int>(y) == std::vector{8998});
    CHECK_CONTAINS(c_error(launch({"m", 1}, {output})), "needs a value");
    CHECK_CONTAINS(c_error(launch({nullptr, 1}, {output})), "name is NULL");
    CHECK_CONTAINS(c_error(launch({"n", 1}, {output, output})), "takes (y), not 2 arguments");
    CHECK_CONTAINS(c_error(launch({"n", 1}, {{sizeof number, &number}})), "but a value was passed");
    CHECK_CONTAINS(c_error(launch({"n", 1}, {{sizeof(cl_mem), nullptr}})), "points to nothing");
    CHECK_CONTAINS(c_error(hone_kernel_launch(nullptr, 0, nullptr, 0, nullptr, 0, nullptr, nullptr)),
                   "kernel is NULL");
    std::jthread([] { CHECK(std::string(hone_last_error()).empty()); }).join();

    CHECK_CONTAINS(c_error(hone_kernel_set(kernel, "m", "1")), "no variable 'm'");
    CHECK(hone_kernel_set(kernel, "n", "998") == HONE_OK);
    CHECK(hone_kernel_prepare(kernel, 0, nullptr, nullptr) == HONE_OK);
    CHECK(hone_kernel_set(kernel, "n", "2**3") == HONE_OK);
    const char* choice = nullptr;
    CHECK(hone_kernel_prepare(kernel, 0, nullptr, &choice) == HONE_OK);
    CHECK_CONTAINS(choice, "block=2");

    cl::UserEvent gate(device.context);
    cl::Event done;
    CHECK(hone_kernel_launch(kernel, 0, nullptr, 1, &output, 1, &gate(), &done()) == HONE_OK);
    hone_kernel_close(kernel);
    CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING);
    gate.setStatus(CL_COMPLETE);
    CHECK(read<int>(y) == std::vector{2008});
}

TEST_CASE_FIXTURE(CProgram, "C calls each routine")
{
    const cl::Buffer a = buffer<float>({1, 2, 3, 4}), d = buffer<float>({1, 1, 1, 1});
    const hone_matrix rows{a(), 2, 2}, columns{a(), 2, 2, HONE_FLOAT32, HONE_COLUMN_MAJOR}, result{d(), 2, 2};
    CHECK(hone_gemm(queue(), {1, 0}, &rows, &columns, {2, 0}, nullptr, &result, 0, nullptr, nullptr) ==
          HONE_OK);
    CHECK(read<float>(d) == std::vector<float>{7, 13, 13, 27});
    CHECK_CONTAINS(c_error(hone_gemm(queue(), {}, &rows, nullptr, {}, nullptr, &result, 0, nullptr, nullptr)),
                   "B is NULL");

    const hone_vector x{a(), 4};
    CHECK(hone_sum(queue(), &x, d(), 0, 0, nullptr, nullptr) == HONE_OK);
    CHECK(hone_dot(queue(), &x, &x, d(), 2, 0, nullptr, nullptr) == HONE_OK);
    CHECK(read<float>(d) == std::vector<float>{10, 0, 30, 0});

    const std::uint64_t length = 2;
    const std::int64_t stride = 2;
    const hone_tensor signal{a(), 1, &length, HONE_COMPLEX64}, spectrum{d(), 1, &length, HONE_COMPLEX64};
    CHECK(hone_fft(queue(), &signal, &spectrum, nullptr, 0, nullptr, nullptr) == HONE_OK);
    CHECK(read<float>(d) == std::vector<float>{4, 6, -2, -2});
    const hone_fft_options unscaled_inverse{.norm = HONE_NORM_NONE, .inverse = 1};
    CHECK(hone_fft(queue(), &spectrum, &spectrum, &unscaled_inverse, 0, nullptr, nullptr) == HONE_OK);
    CHECK(read<float>(d) == std::vector<float>{2, 4, 6, 8});
    const hone_tensor odd_reals{a(), 1, &length, HONE_FLOAT32, &stride, 1};
    CHECK(hone_fft(queue(), &odd_reals, &spectrum, nullptr, 0, nullptr, nullptr) == HONE_OK);
    CHECK(read<float>(d) == std::vector<float>{6, 0, -2, 0});
    CHECK_CONTAINS(c_error(hone_fft(queue(), &signal, nullptr, nullptr, 0, nullptr, nullptr)), "y is NULL");

    // Two points a distance r apart, whose variances add up to 1, cost exp(-r * r).
    const cl::Buffer origin = buffer<float>({0, 0}), variance = buffer<float>({0.5});
    const hone_point_cloud point{1, origin(), variance()};
    const hone_rigid_transform step{{1, 0, 0, 0, 1, 0, 0, 0, 1}, {1, 0, 0}};
    const hone_expdist_options moved{HONE_FLOAT32, 2, 0, 1, &step, 0, 1};
    CHECK(hone_expdist(queue(), &point, &point, d(), nullptr, 0, nullptr, nullptr) == HONE_OK);
    cl::UserEvent held(queue.getInfo<CL_QUEUE_CONTEXT>());
    cl::Event done;
    CHECK(hone_expdist(queue(), &point, &point, d(), &moved, 1, &held(), &done()) == HONE_OK);
    CHECK(done.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING);
    held.setStatus(CL_COMPLETE);
    const std::vector<float> costs = read<float>(d);
    CHECK((costs[0] == doctest::Approx(1) && costs[1] == doctest::Approx(std::exp(-1.0))));
    hone_clear_routine_cache();
}

}  // namespace
}  // namespace hone::detail
