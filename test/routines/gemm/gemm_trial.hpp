#pragma once

#include <cmath>

#include "base/array.hpp"
#include "base/random.hpp"
#include "hone/gemm.hpp"
#include "support/check.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {

inline DataType data_type_of(ElementType type)
{
    using enum Scalar;
    const std::vector<DataType> types{{f16}, {f32}, {f64}, {i8}, {i32}, {f32, 2}, {f64, 2}};
    return types.at(static_cast<std::size_t>(type));
}

/// A matrix in a buffer that ends where it does, and a copy on the host. Whatever lies between its rows is
/// NaN.
struct TrialMatrix {
    Matrix view;
    Array host;
    cl::Buffer buffer;

    /// `gap` is added to the offset, the leading dimension and the stride.
    TrialMatrix(const Matrix& shape, std::uint64_t gap, Random& random) : view(shape)
    {
        const bool by_rows = view.order == Order::row_major;
        const std::uint64_t pitch = (by_rows ? view.columns : view.rows) + gap;
        pitch_ = pitch;
        stride_ = pitch * (by_rows ? view.rows : view.columns) + gap;
        if (gap > 0) {
            view.offset = gap;
            view.leading_dimension = pitch;
            view.batch_stride = stride_;
        }
        const bool is_empty = view.rows == 0 || view.columns == 0;
        host = Array::zeros(data_type_of(view.type),
                            {is_empty ? 1 : index(view.batch - 1, view.rows - 1, view.columns - 1) + 1});
        const bool is_real = is_float(host.type.scalar);
        for (std::size_t i = 0; i < host.scalar_count(); ++i)
            host.set(i, is_real ? std::nan("") : 77);
        for_each([&](std::size_t at, auto...) {
            for (int part = 0; part < host.type.lanes; ++part)
                host.set(at * host.type.lanes + part, is_real ? random.uniform() : random.uniform(-129, 128));
        });
        upload();
    }

    void upload()
    {
        buffer =
            cl::Buffer(tested_device().context, CL_MEM_COPY_HOST_PTR, host.bytes.size(), host.bytes.data());
        view.buffer = buffer();
    }

    [[nodiscard]] Array download(const cl::CommandQueue& queue) const
    {
        Array array = host;
        REQUIRE(queue.enqueueReadBuffer(buffer, CL_TRUE, 0, array.bytes.size(), array.bytes.data()) ==
                CL_SUCCESS);
        return array;
    }

    [[nodiscard]] std::size_t index(std::uint64_t matrix, std::uint64_t row, std::uint64_t column) const
    {
        return view.offset + matrix % view.batch * stride_ +
               (view.order == Order::row_major ? row * pitch_ + column : column * pitch_ + row);
    }

    /// The real (0) or imaginary (1) part of every scalar.
    [[nodiscard]] std::vector<long double> parts(int which) const
    {
        std::vector<long double> values(host.shape[0]);
        for (std::size_t i = 0; i < values.size() && which < host.type.lanes; ++i)
            values[i] = host.get(i * host.type.lanes + which);
        return values;
    }

    template <class Action>
    void for_each(Action action) const
    {
        for (std::uint64_t matrix = 0; matrix < view.batch; ++matrix)
            for (std::uint64_t row = 0; row < view.rows; ++row)
                for (std::uint64_t column = 0; column < view.columns; ++column)
                    action(index(matrix, row, column), matrix, row, column);
    }

private:
    std::uint64_t pitch_ = 0;
    std::uint64_t stride_ = 0;
};

/// A product to run through hone::gemm, and to check against three plain loops in long double.
struct GemmTrial {
    std::uint64_t m = 1, n = 1, k = 1;
    std::uint64_t batch_a = 1, batch_b = 1;
    ElementType type_a = ElementType::float32, type_b = type_a;
    unsigned layout = 0;  ///< bits 0, 1 and 2 make A, B and D column-major
    std::uint64_t gap = 0;
    bool has_own_c = false;
    GemmOptions options;

    void check(std::uint64_t seed = 1) const
    {
        INFO(m, " x ", n, " x ", k, ", batches ", batch_a, " and ", batch_b, ", types ",
             static_cast<int>(type_a), " and ", static_cast<int>(type_b), ", layout ", layout, ", gap ", gap,
             ", ", to_string(options.config));
        Random random(seed);
        const auto order = [&](unsigned bit) {
            return (layout >> bit & 1) != 0 ? Order::column_major : Order::row_major;
        };
        const ElementType type = type_a == ElementType::int8 ? ElementType::int32 : std::max(type_a, type_b);
        const TrialMatrix a({nullptr, m, k, type_a, order(0), {}, 0, batch_a}, gap, random);
        const TrialMatrix b({nullptr, k, n, type_b, order(1), {}, 0, batch_b}, gap, random);
        const TrialMatrix c({nullptr, m, n, type, order(2), {}, 0, batch_a}, 2 * gap, random);
        TrialMatrix d({nullptr, m, n, type, order(2), {}, 0, std::max(batch_a, batch_b)}, gap, random);
        if (options.beta == 0.0 && is_float(d.host.type.scalar)) {
            d.for_each([&](std::size_t at, auto...) { d.host.set(at * d.host.type.lanes, std::nan("")); });
            d.upload();
        }
        GemmOptions given = options;
        if (has_own_c)
            given.c = c.view;
        const cl::CommandQueue queue(tested_device().context, tested_device().device);
        CHECK(prepare_gemm(queue(), a.view, b.view, d.view, given).skipped.empty());
        gemm(queue, a.view, b.view, d.view, given);
        compare(a, b, has_own_c ? c : d, d, d.download(queue));
    }

private:
    void compare(const TrialMatrix& a, const TrialMatrix& b, const TrialMatrix& c, const TrialMatrix& d,
                 Array got) const
    {
        using Complex = std::complex<long double>;
        const std::array planes{a.parts(0), a.parts(1), b.parts(0), b.parts(1), c.parts(0), c.parts(1)};
        const long double *ar = planes[0].data(), *ai = planes[1].data(), *br = planes[2].data(),
                          *bi = planes[3].data();
        const std::size_t a_step = a.index(0, 0, 1) - a.index(0, 0, 0),
                          b_step = b.index(0, 1, 0) - b.index(0, 0, 0);
        const std::size_t lanes = got.type.lanes, size = got.type.size_bytes();
        long double errors = 0, squares = 0;
        d.for_each([&](std::size_t at, std::uint64_t matrix, std::uint64_t row, std::uint64_t column) {
            long double real = 0, imaginary = 0;
            for (std::size_t i = a.index(matrix, row, 0), j = b.index(matrix, 0, column), left = k; left > 0;
                 --left, i += a_step, j += b_step) {
                real += ar[i] * br[j] - ai[i] * bi[j];
                imaginary += ar[i] * bi[j] + ai[i] * br[j];
            }
            Complex want = Complex(options.alpha) * Complex(real, imaginary);
            if (const std::size_t old = c.index(matrix, row, column); options.beta != 0.0)
                want += Complex(options.beta) * Complex(planes[4][old], planes[5][old]);
            errors +=
                std::norm(want - Complex(got.get(at * lanes), lanes == 2 ? got.get(at * lanes + 1) : 0));
            squares += std::norm(want);
            std::copy_n(&d.host.bytes[at * size], size, &got.bytes[at * size]);
        });
        const Scalar scalar = got.type.scalar;
        const double bound = scalar == Scalar::f16   ? 0x1p-11
                             : scalar == Scalar::f32 ? 1e-6
                             : scalar == Scalar::f64 ? 1e-11
                                                     : 0;
        CHECK(std::sqrt(errors) <= bound * std::sqrt(squares));
        const bool are_gaps_untouched = got.bytes == d.host.bytes;
        CHECK(are_gaps_untouched);
    }
};

}  // namespace hone::detail
