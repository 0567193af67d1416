#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "plan/compiler_input.hpp"
#include "plan/identity.hpp"
#include "results/report/export.hpp"

namespace hone::detail {
namespace {

/// A kernel with neither options nor defines adds two empty lines to the text behind this digest.
bool may_have_options(const ProblemInfo& problem)
{
    constexpr std::size_t max_kernels = 64;
    const std::string* stored = problem.identity.find("options");
    for (std::size_t kernels = 1; stored != nullptr && kernels <= max_kernels; ++kernels)
        if (*stored == digest(std::string(2 * kernels, '\n')))
            return problem.identity.contains(source_piece_name(""));
    return stored != nullptr;
}

std::vector<std::string> beyond_parameters(const Program& program, const Configuration& config)
{
    std::vector<std::string> parts;
    for (const auto& [name, text] : program.defines) {
        const Value* value = config.find(name);
        if (name.starts_with("HONE_INCLUDE_"))
            parts.emplace_back("files that macros choose");
        else if (value == nullptr || define_text(*value) != text)
            parts.push_back(fmt::format("-D{}={}", name, text));
        else if (!compiler_input({.defines = {{"A", text}}}).prologue.empty())
            parts.push_back(
                fmt::format("a #define of {}, whose value some drivers refuse in an option", name));
    }
    if (!program.options.empty())
        parts.push_back(program.options);
    if (!program.source->starts_with("#line ") && contains(*program.source, "virtual_global_id"))
        parts.emplace_back("the functions of virtual sizes");
    if (contains(*program.source, "\"hone/compensated.cl\"\n"))
        parts.emplace_back("<hone/compensated.cl>");
    return parts;
}

}  // namespace

std::string format_build_json(const Plan& plan)
{
    Json kernels = Json::array();
    for (const Launch& launch : plan.launches) {
        const Program& program = plan.programs[launch.program];
        const CompilerInput input = compiler_input(program);
        kernels.push_back({{"name", launch.kernel},
                           {"options", input.options},
                           {"global", launch.global},
                           {"local", launch.local.empty() ? Json() : Json(launch.local)},
                           {"offset", launch.offset.empty() ? Json() : Json(launch.offset)},
                           {"source", input.prologue + *program.source}});
    }
    return dump(kernels, 2) + "\n";
}

std::optional<std::string> missing_from_defines(const Winner& winner, const std::optional<Plan>& plan)
{
    std::vector<std::string> parts;
    if (!plan && may_have_options(winner.problem))
        parts.emplace_back("the campaign's own defines, options or choice of files");
    for (const Program& program : plan ? plan->programs : std::vector<Program>{})
        for (std::string& part : beyond_parameters(program, winner.config))
            if (std::ranges::count(parts, part) == 0)
                parts.push_back(std::move(part));
    if (const std::string_view settings = compiler_settings_of(winner.problem.device.driver);
        !settings.empty())
        parts.push_back(fmt::format("the environment's {}", settings));
    if (parts.empty())
        return std::nullopt;
    return fmt::format("the defines hold only the parameters, and {} was also built with {}",
                       title_of(winner.problem), join(parts, ", "));
}

}  // namespace hone::detail
