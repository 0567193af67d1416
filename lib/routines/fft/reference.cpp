#include "routines/fft/reference.hpp"

#include <array>
#include <bit>
#include <numbers>
#include <span>

#include "base/parallel.hpp"

namespace hone::detail {
namespace {

/// The operator of std::complex is several times slower, for the sake of infinities.
template <class Real>
std::complex<Real> plain_product(const std::complex<Real>& a, const std::complex<Real>& b)
{
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Cooley and Tukey's recursion, for a length whose prime factors are all small.
template <class Real>
class SmoothHostFft {
public:
    using Complex = std::complex<Real>;

    explicit SmoothHostFft(std::uint64_t length) : primes_(prime_factors(length)), roots_(length)
    {
        std::ranges::reverse(primes_);
        // Symmetries are exact, and much quicker than a sine in long double.
        for (std::uint64_t power = 0; power < length; ++power) {
            if (2 * power > length)
                roots_[power] = conj(roots_[length - power]);
            else if (length % 4 == 0 && 4 * power >= length)
                roots_[power] = {roots_[power - length / 4].imag(), -roots_[power - length / 4].real()};
            else
                roots_[power] = Complex(root_of_unity(power, length));
        }
    }

    [[nodiscard]] std::vector<Complex> transform(const std::vector<Complex>& in) const
    {
        std::vector<Complex> out = in;
        if (!primes_.empty())
            recurse(in.data(), 1, out, 0);
        return out;
    }

private:
    void recurse(const Complex* in, std::size_t stride, std::span<Complex> out, std::size_t depth) const
    {
        const std::size_t prime = primes_[depth], part = out.size() / prime;
        for (std::size_t j = 0; j < prime; ++j) {
            if (part == 1)
                out[j] = in[j * stride];
            else
                recurse(in + j * stride, stride * prime, out.subspan(j * part, part), depth + 1);
        }
        if (prime == 2)
            merge_halves(out, stride);
        else
            merge_parts(out, stride, prime);
    }

    void merge_halves(std::span<Complex> out, std::size_t stride) const
    {
        for (std::size_t i = 0, half = out.size() / 2; i < half; ++i) {
            const Complex turned = plain_product(out[half + i], roots_[i * stride]);
            out[half + i] = out[i] - turned;
            out[i] += turned;
        }
    }

    void merge_parts(std::span<Complex> out, std::size_t stride, std::size_t prime) const
    {
        const std::size_t part = out.size() / prime, step = roots_.size() / prime;
        std::array<Complex, largest_direct_prime> turned;
        for (std::size_t i = 0; i < part; ++i) {
            for (std::size_t j = 0; j < prime; ++j)
                turned[j] = plain_product(out[j * part + i], roots_[i * j * stride]);
            for (std::size_t k = 0; k < prime; ++k) {
                Complex sum = turned[0];
                for (std::size_t j = 1, power = k; j < prime; ++j, power += power + k < prime ? k : k - prime)
                    sum += plain_product(turned[j], roots_[power * step]);
                out[k * part + i] = sum;
            }
        }
    }

    std::vector<std::uint64_t> primes_;
    std::vector<Complex> roots_;
};

template <class Real>
std::vector<std::complex<Real>> spectrum_of_chirp(std::span<const std::complex<long double>> chirp,
                                                  std::uint64_t padded, const SmoothHostFft<Real>& fft)
{
    std::vector<std::complex<Real>> wrapped(padded);
    for (std::uint64_t place = 0; place < chirp.size(); ++place)
        wrapped[place] = wrapped[(padded - place) % padded] =
            std::complex<Real>(conj(chirp[place]) / static_cast<long double>(padded));
    return fft.transform(wrapped);
}

/// The forward transform of any length.
template <class Real>
class HostFft {
public:
    using Complex = std::complex<Real>;

    explicit HostFft(std::uint64_t length)
        : padded_(needs_bluestein(length) ? std::bit_ceil(2 * length) : length), smooth_(padded_)
    {
        if (padded_ == length)
            return;
        const std::vector<std::complex<long double>> chirp = chirp_of(length);
        for (const std::complex<long double>& value : chirp)
            chirp_.emplace_back(value);
        spectrum_ = spectrum_of_chirp<Real>(chirp, padded_, smooth_);
    }

    [[nodiscard]] std::vector<Complex> transform(const std::vector<Complex>& in) const
    {
        if (chirp_.empty())
            return smooth_.transform(in);
        std::vector<Complex> work(padded_);
        std::ranges::transform(in, chirp_, work.begin(), plain_product<Real>);
        work = smooth_.transform(work);
        for (std::size_t i = 0; i < padded_; ++i)
            work[i] = conj(plain_product(work[i], spectrum_[i]));
        work = smooth_.transform(work);
        work.resize(in.size());
        for (std::size_t i = 0; i < work.size(); ++i)
            work[i] = plain_product(conj(work[i]), chirp_[i]);
        return work;
    }

private:
    std::uint64_t padded_;
    SmoothHostFft<Real> smooth_;
    std::vector<Complex> chirp_, spectrum_;
};

template <class Real>
void transform_on_host(std::vector<std::complex<Real>>& data, const FftAxis& axis)
{
    const HostFft<Real> fft(axis.length);
    const std::size_t lines = data.size() / axis.length;
    const std::size_t lines_in_task = std::max<std::size_t>(scalars_in_task / 2 / axis.length, 1);
    share_out(divide_up(lines, lines_in_task), [&](std::size_t task) {
        std::vector<std::complex<Real>> line(axis.length);
        for (std::size_t i = task * lines_in_task; i < std::min((task + 1) * lines_in_task, lines); ++i) {
            std::complex<Real>* first = &data[i / axis.inner * axis.inner * axis.length + i % axis.inner];
            for (std::size_t place = 0; place < axis.length; ++place)
                line[place] = first[place * axis.inner];
            line = fft.transform(line);
            for (std::size_t place = 0; place < axis.length; ++place)
                first[place * axis.inner] = line[place];
        }
    });
}

template <class Real>
Array rounded_to_double(const std::vector<std::complex<Real>>& values, Shape shape)
{
    Array array = Array::zeros({Scalar::f64, 2}, std::move(shape));
    std::ranges::transform(values, array.as<std::complex<double>>().begin(),
                           [](const std::complex<Real>& value) { return std::complex<double>(value); });
    return array;
}

/// Where an element of the signal's shape is in the spectrum, unless that leaves it out.
class SpectrumIndex {
public:
    explicit SpectrumIndex(const FftProblem& problem)
    {
        if (!problem.real_axis)
            return;
        length_ = problem.shape[*problem.real_axis];
        for (std::size_t axis = *problem.real_axis + 1; axis < problem.shape.size(); ++axis)
            inner_ *= problem.shape[axis];
    }

    [[nodiscard]] std::optional<std::size_t> of(std::size_t index) const
    {
        const std::size_t within = index % (length_ * inner_), kept = (length_ / 2 + 1) * inner_;
        return within < kept ? std::optional(index / (length_ * inner_) * kept + within) : std::nullopt;
    }

    /// Whether the element stands for the opposite frequency too.
    [[nodiscard]] bool has_twin(std::size_t index) const { return 2 * (index / inner_) % length_ != 0; }

private:
    std::size_t length_ = 1, inner_ = 1;
};

/// An inverse is the conjugate of the forward transform of the conjugate. A real signal is the real part of
/// the inverse of half of its spectrum, in which the frequencies with a twin count twice.
template <class Real>
Array fft_reference_in(const FftProblem& problem, const Array& x)
{
    const SpectrumIndex spectrum(problem);
    std::vector<std::complex<Real>> data(problem.elements());
    for (std::size_t i = 0; i < data.size(); ++i) {
        if (!problem.is_inverse)
            data[i] = problem.real_axis ? x.get(i) : std::complex<Real>(x.get(2 * i), x.get(2 * i + 1));
        else if (const auto at = spectrum.of(i))
            data[i] = std::complex<Real>(x.get(2 * *at), -x.get(2 * *at + 1)) *
                      static_cast<Real>(spectrum.has_twin(i) ? 2 : 1);
    }
    for (const FftAxis& axis : problem.long_axes())
        transform_on_host(data, axis);
    const auto scale = static_cast<Real>(problem.scale());
    Array y = Array::zeros({Scalar::f64, problem.y_type().lanes}, problem.y_shape());
    for (std::size_t i = 0; i < data.size(); ++i) {
        const std::complex<double> value(data[i] * scale);
        if (problem.is_inverse && problem.real_axis)
            y.as<double>()[i] = value.real();
        else if (const auto at = spectrum.of(i))
            y.as<std::complex<double>>()[*at] = problem.is_inverse ? conj(value) : value;
    }
    return y;
}

template <class Real>
Array chirp_spectrum_in(std::span<const std::complex<long double>> chirp, std::uint64_t padded)
{
    return rounded_to_double(spectrum_of_chirp(chirp, padded, SmoothHostFft<Real>(padded)), {padded});
}

}  // namespace

std::complex<long double> root_of_unity(std::uint64_t power, std::uint64_t order)
{
    // Whole quarters of a turn are exact, and small angles are also quicker.
    const std::uint64_t quadruple = power % order * 4, quarters = (2 * quadruple + order) / (2 * order);
    const long double rest = static_cast<long double>(quadruple) - static_cast<long double>(quarters * order);
    std::complex<long double> root =
        std::polar(1.0L, -std::numbers::pi_v<long double> / 2 * rest / static_cast<long double>(order));
    for (std::uint64_t quarter = 0; quarter < quarters; ++quarter)
        root = {root.imag(), -root.real()};
    return root;
}

std::complex<long double> chirp_at(std::uint64_t place, std::uint64_t length)
{
    return root_of_unity(place * place, 2 * length);
}

std::vector<std::complex<long double>> chirp_of(std::uint64_t length)
{
    std::vector<std::complex<long double>> chirp(length);
    for (std::uint64_t place = 0; place < length; ++place)
        chirp[place] = 2 * place <= length ? chirp_at(place, length)
                       : length % 2 == 0   ? chirp[length - place]
                                           : -chirp[length - place];
    return chirp;
}

Array chirp_spectrum(std::span<const std::complex<long double>> chirp, std::uint64_t padded, DataType type)
{
    return type.scalar == Scalar::f64 ? chirp_spectrum_in<long double>(chirp, padded)
                                      : chirp_spectrum_in<double>(chirp, padded).converted(type.scalar);
}

Array fft_reference(const FftProblem& problem, const Array& x)
{
    return problem.is_double ? fft_reference_in<long double>(problem, x)
                             : fft_reference_in<double>(problem, x);
}

}  // namespace hone::detail
