#pragma once

#include <algorithm>
#include <complex>
#include <numbers>
#include <vector>

#include "hone/compensated.hpp"
#include "hone/expdist.hpp"
#include "hone/fft.hpp"
#include "hone/gemm.hpp"
#include "support/tested_device.hpp"

// Each routine's public call in single precision, checked against an answer in closed form.

namespace hone::detail {

template <class T>
cl::Buffer buffer_with(const cl::CommandQueue& queue, std::vector<T> values)
{
    return {queue, values.begin(), values.end(), false};
}

template <class T>
std::vector<T> content_of(const cl::CommandQueue& queue, const cl::Buffer& buffer)
{
    std::vector<T> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(T));
    REQUIRE(cl::copy(queue, buffer, values.begin(), values.end()) == CL_SUCCESS);
    return values;
}

inline Choice call_sum(const cl::CommandQueue& queue)
{
    constexpr std::size_t n = 1 << 20;
    const cl::Buffer x = buffer_with(queue, std::vector(n, 1.0F)),
                     result = buffer_with(queue, std::vector(2, 7.0F));
    sum(queue, {x(), n}, result);
    CHECK(content_of<float>(queue, result) == std::vector<float>{n, 0});
    return prepare_sum(queue(), {x(), n});
}

inline Choice call_dot(const cl::CommandQueue& queue)
{
    constexpr std::size_t n = 100'003;
    const cl::Buffer x = buffer_with(queue, std::vector(n, 4097.0F)),
                     result = buffer_with(queue, std::vector(2, 7.0F));
    dot(queue, {x(), n}, {x(), n}, result);
    const std::vector<float> pair = content_of<float>(queue, result);
    CHECK(static_cast<double>(pair[0]) + pair[1] == 4097.0 * 4097 * n);
    return prepare_dot(queue(), {x(), n}, {x(), n});
}

/// A's rows hold their number, and B's columns theirs.
inline Choice call_gemm(const cl::CommandQueue& queue)
{
    constexpr std::size_t m = 301, n = 270, k = 70;
    std::vector<float> left(m * k), right(k * n), expected(m * n);
    for (std::size_t row = 0; row < m; ++row) {
        std::fill_n(&left[row * k], k, static_cast<float>(row));
        for (std::size_t column = 0; column < n; ++column) {
            right[row % k * n + column] = static_cast<float>(column);
            expected[row * n + column] = static_cast<float>(row * column * k);
        }
    }
    const cl::Buffer a = buffer_with(queue, left), b = buffer_with(queue, right),
                     d = buffer_with(queue, std::vector(m * n, 7.0F));
    gemm(queue, {a(), m, k}, {b(), k, n}, {d(), m, n});
    CHECK(content_of<float>(queue, d) == expected);
    return prepare_gemm(queue, {a(), m, k}, {b(), k, n}, {d(), m, n});
}

/// Each line is a tone of its own, whose transform is one peak.
inline Choice call_fft(const cl::CommandQueue& queue, std::size_t lines = 1000)
{
    constexpr std::size_t length = 48;
    std::vector<std::complex<float>> tones(lines * length);
    for (std::size_t line = 0; line < lines; ++line)
        for (std::size_t j = 0; j < length; ++j)
            tones[line * length + j] =
                std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(line * j % length) / length);
    const cl::Buffer x = buffer_with(queue, tones);
    const Fft fft(queue, {.shape = {lines, length}, .axes = {1}});
    fft.forward(x, x);
    const auto peaks = content_of<std::complex<float>>(queue, x);
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < peaks.size(); ++i)
        wrong += std::abs(peaks[i] - (i % length == i / length % length ? float{length} : 0)) < 1e-4 ? 0 : 1;
    CHECK(wrong == 0);
    return fft.choice();
}

/// Every pair of points is 1 apart, with variances that add up to 1.
inline Choice call_expdist(const cl::CommandQueue& queue)
{
    constexpr std::size_t m = 300, n = 700;
    const std::vector<double> origins(2 * m), halves(n, 0.5);
    std::vector<double> shifted(2 * n);
    std::fill_n(shifted.begin(), n, 1);
    ExpDist expdist(queue, {.type = ElementType::float32});
    const double cost = expdist.cost({m, origins, std::span(halves).first(m)}, {n, shifted, halves});
    CHECK(cost == doctest::Approx(m * n / std::numbers::e).epsilon(1e-4));
    return expdist.choice();
}

inline Named<Choice> call_every_routine(const cl::CommandQueue& queue)
{
    return {{"sum", call_sum(queue)},
            {"dot", call_dot(queue)},
            {"gemm", call_gemm(queue)},
            {"fft", call_fft(queue)},
            {"expdist", call_expdist(queue)}};
}

}  // namespace hone::detail
