#include "cli/objective_flags.hpp"

#include <algorithm>

#include "hone/error.hpp"

namespace hone::cli {

void ObjectiveFlags::add_to(Subcommand& command)
{
    command.option("--minimize", "NAME", minimize, "An objective in place of the recorded ones (repeatable)");
    command.option("--maximize", "NAME", maximize, "The same; these follow those to minimise");
}

std::vector<Objective> ObjectiveFlags::chosen() const
{
    std::vector<Objective> objectives;
    for (const std::vector<std::string>* names : {&minimize, &maximize}) {
        for (const std::string& name : *names) {
            if (std::ranges::count(objectives, name, &Objective::name) > 0)
                throw InputError("--minimize and --maximize name '" + name + "' twice");
            objectives.push_back({name, names == &maximize});
        }
    }
    return objectives;
}

}  // namespace hone::cli
