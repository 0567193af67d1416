#pragma once

#include <algorithm>
#include <complex>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/array.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "hone/fft.hpp"
#include "routines/fft/config.hpp"
#include "routines/fft/reference.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {

inline cl::CommandQueue fft_queue(cl_command_queue_properties properties = 0)
{
    return {tested_device().context, tested_device().device, properties};
}

inline Device made_up_hopper()
{
    return {.name = "NVIDIA H200",
            .type = "gpu",
            .compute_units = 132,
            .max_work_group_size = 1024,
            .max_work_item_sizes = {1024, 1024, 64},
            .local_mem_size = 48 << 10,
            .max_alloc_size = std::uint64_t{32} << 30,
            .compute_capability = 90,
            .has_double = true};
}

inline Array random_signal(const FftProblem& problem, std::uint64_t seed = 1)
{
    return generate_array(problem.type(), problem.shape, seed,
                          [](std::size_t, Random& random) { return random.uniform(-1, 1); });
}

/// ‖got - want‖ / ‖want‖.
inline double relative_error(const Array& got, const Array& want)
{
    const Array wide_got = got.converted(Scalar::f64), wide_want = want.converted(Scalar::f64);
    const double *first = wide_got.as<double>().data(), *second = wide_want.as<double>().data();
    double errors = 0, squares = 0;
    for (std::size_t i = 0, count = want.scalar_count(); i < count; ++i) {
        errors += (first[i] - second[i]) * (first[i] - second[i]);
        squares += second[i] * second[i];
    }
    return std::sqrt(errors / squares);
}

inline cl::Buffer fft_upload(Array array)
{
    return {tested_device().context, CL_MEM_COPY_HOST_PTR, array.bytes.size(), array.bytes.data()};
}

inline Array fft_download(const cl::CommandQueue& queue, const cl::Buffer& buffer, Array like)
{
    REQUIRE(queue.enqueueReadBuffer(buffer, CL_TRUE, 0, like.bytes.size(), like.bytes.data()) == CL_SUCCESS);
    return like;
}

/// A transform to run through hone::Fft in both directions, in place and not.
struct FftTrial {
    Shape shape;
    std::vector<std::size_t> axes;
    Configuration config;  ///< a value that the device is not offered becomes the last one that it is
    bool is_double = false;

    [[nodiscard]] FftProblem problem() const { return {shape, axes, false, is_double}; }

    /// The same with the kernels that a large GPU would run untuned.
    [[nodiscard]] FftTrial as_on_gpu() const
    {
        return {shape, axes, default_fft_config(problem(), made_up_hopper()).values(), is_double};
    }

    [[nodiscard]] FftOptions options() const
    {
        FftOptions options{
            shape, {axes.begin(), axes.end()}, is_double ? ElementType::complex128 : ElementType::complex64};
        for (const auto& [name, offered] : fft_parameters(problem(), tested_device().info))
            if (const Value* value = config.find(name))
                options.config.set(name, std::ranges::count(offered, *value) > 0 ? *value : offered.back());
        return options;
    }

    void check() const
    {
        const cl::CommandQueue queue = fft_queue();
        const Fft fft(queue, options());
        INFO(fmt::format("{} over {} in {}, {}", shape, axes, is_double ? "double" : "single",
                         to_string(fft.choice().config)));
        CHECK(fft.choice().skipped.empty());
        FftProblem directed = problem();
        const Array signal = random_signal(directed);
        // The buffers go on past the array, where nothing may change.
        Array before = signal, blank = signal;
        before.bytes.resize(signal.bytes.size() + spare_bytes, std::byte{0xff});
        blank.bytes.assign(before.bytes.size(), std::byte{0xff});
        for (const bool is_inverse : {false, true}) {
            directed.is_inverse = is_inverse;
            const Array want = fft_reference(directed, signal);
            const cl::Buffer x = fft_upload(before);
            for (const cl::Buffer& y : {fft_upload(blank), x}) {
                INFO("inverse: ", is_inverse, ", in place: ", x() == y());
                is_inverse ? fft.inverse(x, y) : fft.forward(x, y);
                const Array got = fft_download(queue, y, blank);
                CHECK(relative_error(fft_download(queue, y, signal), want) < bound());
                CHECK(std::equal(got.bytes.end() - spare_bytes, got.bytes.end(), blank.bytes.begin()));
                const bool is_input_kept = x() == y() || fft_download(queue, x, blank).bytes == before.bytes;
                CHECK(is_input_kept);
            }
        }
    }

private:
    static constexpr std::ptrdiff_t spare_bytes = 256;

    [[nodiscard]] double bound() const
    {
        return is_double ? 1e-13 : needs_bluestein(problem().transform_size()) ? 2e-6 : 1e-6;
    }
};

}  // namespace hone::detail
