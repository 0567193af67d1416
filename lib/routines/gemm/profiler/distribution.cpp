#include "routines/gemm/profiler/distribution.hpp"

#include <set>

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "routines/gemm/profiler/sweep.hpp"

namespace hone::detail {
namespace {

struct DistributionForm {
    Distribution defaults;
    std::vector<std::string> keys;  ///< "scale", then those of `first` and `second`
};

Distribution read_distribution(const std::string& text)
{
    using enum Fill::Kind;
    const Named<DistributionForm> forms{{"uniform", {{uniform, -4, 4}, {"scale", "min", "max"}}},
                                        {"gaussian", {{normal, 0, 1}, {"scale", "mean", "stddev"}}},
                                        {"linear", {{linear, 0, 1}, {"scale", "start", "delta"}}},
                                        {"identity", {{identity}, {"scale"}}}};
    const std::vector<std::string> parts = split(text, ',');
    const DistributionForm* form = forms.find(trim(parts[0]));
    if (form == nullptr)
        throw InputError("it must start with uniform, gaussian, linear or identity");

    Distribution distribution = form->defaults;
    std::set<std::string_view> seen;
    for (std::size_t i = 1; i < parts.size(); ++i) {
        const std::vector<std::string> pair = split(parts[i], ':');
        const auto key = std::ranges::find(form->keys, trim(pair[0]));
        if (key == form->keys.end())
            throw InputError(fmt::format("{} takes {}, not '{}'", parts[0], join(form->keys, ", "), pair[0]));
        const std::optional<double> value = pair.size() == 2 ? parse_real(pair[1]) : std::nullopt;
        if (!value || !seen.insert(*key).second)
            throw InputError(fmt::format("'{0}' takes one number, as in {0}:2", *key));
        if (*key != "scale")
            (*key == form->keys[1] ? distribution.first : distribution.second) = *value;
        else if (*value == std::floor(*value) && std::abs(*value) <= 64)
            distribution.scale = static_cast<int>(*value);
        else
            throw InputError("the scale must be a whole number from -64 to 64");
    }
    if (distribution.kind == uniform && distribution.first > distribution.second)
        throw InputError("min is greater than max");
    if (distribution.kind == normal && distribution.second < 0)
        throw InputError("stddev is negative");
    return distribution;
}

}  // namespace

Array Distribution::make(DataType type, const Shape& shape, std::uint64_t seed) const
{
    const Fill fill{.kind = kind, .operands = {{Expression(first), Expression(second)}}};
    // A fill that is not random makes one real matrix, which the whole batch repeats.
    const Layout layout = fill.is_random() ? Layout{{Scalar::f64, type.lanes}, shape}
                                           : Layout{{Scalar::f64}, {shape[1], shape[2]}};
    const Array made = fill.make(layout, Random(seed), {});
    const auto values = made.as<double>();
    return generate_array(type, shape, 0, [&](std::size_t index, Random&) {
        if (!fill.is_random() && index % type.lanes != 0)
            return 0.0;
        const double value = values[fill.is_random() ? index : index / type.lanes % values.size()];
        return scale ? std::ldexp(std::trunc(std::ldexp(value, *scale)), -*scale) : value;
    });
}

Distribution parse_distribution(const std::string& text, std::string_view flag)
{
    try {
        return read_distribution(text);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{} {}: {}", flag, text, error.what()));
    }
}

}  // namespace hone::detail
