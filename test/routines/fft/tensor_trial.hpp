#pragma once

#include <functional>
#include <numeric>

#include "routines/fft/fft_trial.hpp"
#include "routines/fft/layout.hpp"

namespace hone::detail {

/// Where a test puts an array in a buffer.
struct Placement {
    Strides strides{};  ///< by default dense
    std::uint64_t offset = 0;
};

/// An array, whose elements a test can put in the bytes of a buffer and take from there.
struct PlacedArray {
    PlacedArray(DataType given_type, Shape given_shape, Placement given)
        : type(given_type), shape(std::move(given_shape)), placement(std::move(given))
    {
        for (std::uint64_t flat = 0; flat < element_count(shape); ++flat) {
            std::uint64_t address = placement.offset + (placement.strides.empty() ? flat : 0), rest = flat;
            for (std::size_t axis = placement.strides.size(); axis-- > 0; rest /= shape[axis])
                address += rest % shape[axis] * placement.strides[axis];
            starts.push_back(address * type.size_bytes());
        }
    }

    [[nodiscard]] std::size_t end_bytes() const { return std::ranges::max(starts) + type.size_bytes(); }

    [[nodiscard]] Tensor tensor(const cl::Buffer& buffer) const
    {
        using enum ElementType;
        const bool is_double = type.scalar == Scalar::f64;
        return {buffer(), shape,
                type.lanes == 1 ? (is_double ? float64 : float32) : (is_double ? complex128 : complex64),
                placement.strides, placement.offset};
    }

    void put(const Array& values, Bytes& memory) const
    {
        for (std::size_t i = 0; i < starts.size(); ++i)
            std::copy_n(&values.bytes[i * type.size_bytes()], type.size_bytes(), &memory[starts[i]]);
    }

    [[nodiscard]] Array take(const Bytes& memory) const
    {
        Array values = Array::zeros(type, shape);
        for (std::size_t i = 0; i < starts.size(); ++i)
            std::copy_n(&memory[starts[i]], type.size_bytes(), &values.bytes[i * type.size_bytes()]);
        return values;
    }

    DataType type;
    Shape shape;
    Placement placement;
    std::vector<std::size_t> starts;  ///< of each element, in bytes
};

/// One call of hone::fft, which must change nothing but the elements of y.
struct TensorTrial {
    Shape shape;            ///< of the signal
    std::vector<int> axes;  ///< in any order
    bool is_real = false, is_inverse = false, is_double = false;
    FftNorm norm = FftNorm::backward;
    Placement x{}, y{};
    bool is_in_place = false;
    Configuration config{};  ///< as an FftTrial's

    using Reference = std::function<Array(const FftProblem&, const Array&)>;

    [[nodiscard]] FftProblem problem() const
    {
        FftProblem made{shape, {axes.begin(), axes.end()}, is_inverse, is_double, {}, norm};
        if (is_real)
            made.real_axis = axes.back();
        std::ranges::sort(made.axes);
        return made;
    }

    /// The same with the kernels that a large GPU would run untuned.
    [[nodiscard]] TensorTrial as_on_gpu() const
    {
        TensorTrial trial = *this;
        trial.config = default_fft_config(problem(), made_up_hopper()).values();
        return trial;
    }

    void check(const Reference& reference = fft_reference) const
    {
        const FftProblem made = problem();
        INFO(fmt::format(
            "{} over {}; real {}, inverse {}, double {}, norm {}, in place {}; x {} + {}, y {} + {}; {}",
            shape, axes, is_real, is_inverse, is_double, static_cast<int>(norm), is_in_place, x.strides,
            x.offset, y.strides, y.offset, to_string(config)));
        const PlacedArray source(made.x_type(), made.x_shape(), x), target(made.y_type(), made.y_shape(), y);
        const Array blank{
            {Scalar::u8}, {}, Bytes(std::max(source.end_bytes(), target.end_bytes()) + 256, std::byte{0xff})};
        Array before = blank;
        source.put(generate_array(source.type, source.shape, 1,
                                  [](std::size_t, Random& random) { return random.uniform(-1, 1); }),
                   before.bytes);
        const cl::CommandQueue queue = fft_queue();
        const cl::Buffer from = fft_upload(before), to = is_in_place ? from : fft_upload(blank);
        const FftOptions options{.axes = axes,
                                 .config = FftTrial{shape, made.axes, config, is_double}.options().config,
                                 .norm = norm,
                                 .inverse = is_inverse};
        CHECK(prepare_fft(queue, source.tensor(from), target.tensor(to), options).skipped.empty());
        fft(queue, source.tensor(from), target.tensor(to), options);

        const Bytes after = fft_download(queue, to, blank).bytes;
        const Array got = target.take(after);
        const double bound = is_double ? 1e-13 : needs_bluestein(made.transform_size()) ? 2e-6 : 1e-6;
        CHECK(relative_error(got, reference(made, source.take(before.bytes))) < bound);
        Bytes expected = is_in_place ? before.bytes : blank.bytes;
        target.put(got, expected);
        const bool is_rest_kept =
            after == expected && (is_in_place || fft_download(queue, from, blank).bytes == before.bytes);
        CHECK(is_rest_kept);
    }

    /// With the placements swapped for the inverse.
    void check_both_directions() const
    {
        TensorTrial inverse = *this;
        inverse.is_inverse = true;
        std::swap(inverse.x, inverse.y);
        check();
        inverse.check();
    }
};

}  // namespace hone::detail
