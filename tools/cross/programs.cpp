// Prints the programs that a routine would build on a device that is not here, for tools/cross-compile.
// Standard input is a JSON list of {device, routine, variables, config}. `config` changes the defaults.

#include <iostream>

#include <nlohmann/json.hpp>

#include "plan/compiler_input.hpp"
#include "results/store/encoding.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

Json programs_of(const Json& request)
{
    Device device;
    Variables variables;
    Configuration changes;
    decode(request.at("device"), device);
    decode(request.at("variables"), variables);
    decode(request.at("config"), changes);
    const RoutineKind& kind = routine_kinds().at(request.at("routine").get<std::string>());
    const auto routine = kind.make(overlaid(kind.defaults, variables), device);
    const Configuration config = overlaid(routine->defaults(), changes);
    if (const auto obstacle = routine->obstacle(config))
        throw InputError(to_string(config) + " cannot run on " + device.name + ": " + *obstacle);

    const Plan plan = routine->plan(config);
    Json programs = Json::array();
    for (const Program& program : plan.programs) {
        const CompilerInput input = compiler_input(program);
        programs.push_back({{"config", to_string(config)},
                            {"source", input.prologue + *program.source},
                            {"options", input.options},
                            {"group_sizes", Json::object()}});
    }
    for (const Launch& launch : plan.launches)
        programs[launch.program]["group_sizes"][launch.kernel] = element_count(launch.local);
    return programs;
}

}  // namespace
}  // namespace hone::detail

int main()
try {
    using hone::detail::Json;
    Json answers = Json::array();
    for (const Json& request : Json::parse(std::cin))
        answers.push_back(hone::detail::programs_of(request));
    std::cout << answers;
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
