#include "plan/routine.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/hash.hpp"
#include "base/kernel_files.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "routines/expdist/routine.hpp"
#include "routines/fft/routine.hpp"
#include "routines/gemm/routine.hpp"
#include "routines/sum/routine.hpp"

namespace hone::detail {

const Named<RoutineKind>& routine_kinds()
{
    static const Named<RoutineKind> kinds{
        {"expdist", expdist_kind()}, {"fft", fft_kind()}, {"gemm", gemm_kind()},
        {"sum", sum_kind()},         {"dot", dot_kind()},
    };
    return kinds;
}

Array Routine::make_input(const Argument& argument, Random random) const
{
    const bool is_real = is_float(argument.type.scalar);
    return generate_array(argument.type, argument.shape, random.next(), [&](std::size_t, Random& stream) {
        return is_real ? stream.uniform(-1, 1) : static_cast<double>(stream.below(256)) - 128;
    });
}

Named<std::string> identity_of(const Routine& routine)
{
    std::string source, options, arguments, geometry;
    for (const Configuration& probe : routine.probes()) {
        const Plan plan = routine.plan(probe);
        for (const Program& program : plan.programs) {
            source += digest(*program.source);
            options += program.options + "\n";
            for (const auto& [name, value] : program.defines)
                options += fmt::format("{}={}\n", name, value);
        }
        for (const Argument& argument : plan.arguments)
            arguments += fmt::format("{} {} {} {}\n", argument.name, argument.type.name(),
                                     fmt::join(argument.shape, ","), digest(argument.value));
        for (const Launch& launch : plan.launches)
            geometry += fmt::format("{} {} {} {}\n", launch.kernel, fmt::join(launch.arguments, ","),
                                    fmt::join(launch.global, ","), fmt::join(launch.local, ","));
    }
    // Only "source" is compared between sizes.
    if (const std::vector<std::string> templates = routine.templates(); !templates.empty()) {
        options += std::exchange(source, {});
        for (const std::string& name : templates)
            source += digest(kernel_files().at(name));
    }
    return {{"source", digest(source)},
            {"options", digest(options)},
            {"arguments", digest(arguments)},
            {"geometry", digest(geometry)}};
}

std::uint64_t size_variable(const Variables& variables, const std::string& name, std::int64_t least)
{
    const Value& value = variables.at(name);
    const bool is_whole = value.is_int() || (value.is_float() && std::abs(value.as_float()) < 0x1p62 &&
                                             value.as_float() == std::floor(value.as_float()));
    if (!is_whole || value.as_int() < least)
        throw InputError(
            fmt::format("'{}' must be a whole number from {} up, not {}", name, least, value.to_string()));
    return value.as_int();
}

Scalar single_or_double(const Variables& variables)
{
    const std::vector<std::string> precisions{"single", "double"};
    const std::string precision = variables.at("precision").to_string();
    if (std::ranges::find(precisions, precision) == precisions.end())
        throw InputError(fmt::format("'precision' is single or double, not '{}'{}", precision,
                                     did_you_mean(precision, precisions)));
    return precision == "double" ? Scalar::f64 : Scalar::f32;
}

void check_scalar(const Device& device, Scalar scalar)
{
    if (scalar == Scalar::f64 && !device.name.empty() && !device.has_double)
        throw InputError(fmt::format("{} has no double precision", device.name));
}

bool flag_variable(const Variables& variables, const std::string& name)
{
    const Value& value = variables.at(name);
    if (value != Value(true) && value != Value(false))
        throw InputError(fmt::format("'{}' must be true or false, not {}", name, value.to_string()));
    return value.as_bool();
}

}  // namespace hone::detail
