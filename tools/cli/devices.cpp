#include "api/tuning_json.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "evaluate/pool/worker_link.hpp"
#include "hone/tune.hpp"

#include <nlohmann/json.hpp>

namespace hone::cli {
namespace {

int show_devices(bool as_json)
{
    const std::vector<Device> devices = list_devices("all");
    std::vector<Device> opencl = devices;
    std::erase_if(opencl, [](const Device& device) { return device.backend != "opencl"; });
    // The host is always there, so a machine with nothing else has a driver to install.
    const bool has_only_cuda = opencl.empty() && devices.size() > 1;
    const int chosen = has_only_cuda ? -1 : select_devices(opencl, "").front().index;
    detail::Json documents = detail::Json::array();
    std::vector<std::vector<std::string>> rows{
        {"#", "back end", "name", "type", "units", "work-group", "local", "global", "double", "driver"}};
    for (const Device& device : devices) {
        const bool is_default = device.backend == "opencl" && device.index == chosen;
        documents.push_back(detail::json_of(device));
        documents.back()["default"] = is_default;
        rows.push_back({std::to_string(device.index), device.backend, device.name, device.type,
                        std::to_string(device.compute_units), std::to_string(device.max_work_group_size),
                        detail::format_bytes(static_cast<double>(device.local_mem_size)),
                        detail::format_bytes(static_cast<double>(device.global_mem_size)),
                        device.has_double ? "yes" : "no", device.platform + " " + device.driver,
                        is_default ? "(default)" : ""});
    }
    if (as_json)
        print_json(detail::dump(documents));
    else
        print(detail::format_table(rows, 0));
    // With PoCL installed too, a GPU whose driver is broken would just be missing from the list.
    for (const std::string& fault : detail::split(
             detail::explain_missing_devices("opencl") + detail::explain_missing_devices("cuda"), '\n'))
        if (!fault.empty())
            print_note(fault);
    return exit_done;
}

}  // namespace

void add_devices(Subcommand& hone)
{
    const auto as_json = std::make_shared<bool>(false);
    Subcommand command = hone.add("devices", "List the devices of each back end, and their limits");
    command.flag("--json", *as_json, "Print one JSON document");
    command.on_run([as_json] { return show_devices(*as_json); });
}

}  // namespace hone::cli
