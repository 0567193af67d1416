#include "cli/campaign_flags.hpp"

#include <fmt/format.h>

#include "api/conversions.hpp"
#include "base/npy.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"

namespace hone::cli {

void CampaignFlags::add_to(Subcommand& command)
{
    command.option("campaign", "FILE", path, "A YAML campaign or a T1 file");
    command.require("campaign");
    command.option("--set", "NAME=VALUE", settings, "Override a variable (repeatable)");
    command.option("--input", "ARG=FILE", inputs, "Read an input from a .npy file (repeatable)");
    command.option("--device", "DEVICE", device,
                   "An index, gpu, cpu, part of a name, or all; by default the strongest GPU");
    command.flag("--json", json, "Print one JSON document");
    command.flag("-q,--quiet", quiet, "Show no progress and no notes");
}

Campaign CampaignFlags::load() const
{
    return Campaign::load(path, {.variables = parse_assignments(settings, "--set"),
                                 .inputs = detail::host_arrays_of(load_inputs(inputs))});
}

Named<detail::Array> load_inputs(const std::vector<std::string>& assignments)
{
    Named<detail::Array> arrays;
    for (const auto& [name, path] : split_assignments(assignments, "--input")) {
        const std::string content = detail::read_file(path);
        detail::located({}, path, [&, &argument = name] {
            if (!detail::npy_outline(content).has_records)
                return arrays.set(argument, detail::parse_npy(content));
            for (const auto& [field, array] : detail::parse_npy_records(content))
                arrays.set(fmt::format("{}.{}", argument, field), array);
        });
    }
    return arrays;
}

Named<std::string> split_assignments(const std::vector<std::string>& assignments, const std::string& flag)
{
    Named<std::string> texts;
    for (const std::string_view assignment : assignments) {
        const std::size_t equals = assignment.find('=');
        if (equals == 0 || equals == std::string_view::npos || equals + 1 == assignment.size())
            throw InputError(fmt::format("{} takes NAME=VALUE, not '{}'", flag, assignment));
        texts.set(detail::trim(assignment.substr(0, equals)),
                  std::string(detail::trim(assignment.substr(equals + 1))));
    }
    return texts;
}

Named<Value> parse_assignments(const std::vector<std::string>& assignments, const std::string& flag)
{
    Named<Value> values;
    for (const auto& [name, text] : split_assignments(assignments, flag))
        values.set(name, hone::parse_value(text));
    return values;
}

void add_workspace_flag(Subcommand& command, std::string& folder)
{
    command.option_or("--save-workspace", "[FOLDER]", folder, "hone-workspace",
                      "Keep the arrays of wrong results as .npy files, by default in hone-workspace");
}

}  // namespace hone::cli
