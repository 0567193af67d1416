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
    const std::vector<Device> devices = list_devices();
    const int chosen = select_devices(devices, "").front().index;
    detail::Json documents = detail::Json::array();
    std::vector<std::vector<std::string>> rows{
        {"#", "name", "type", "units", "work-group", "local", "global", "double", "driver"}};
    for (const Device& device : devices) {
        documents.push_back(detail::json_of(device));
        documents.back()["default"] = device.index == chosen;
        rows.push_back({std::to_string(device.index), device.name, device.type,
                        std::to_string(device.compute_units), std::to_string(device.max_work_group_size),
                        detail::format_bytes(static_cast<double>(device.local_mem_size)),
                        detail::format_bytes(static_cast<double>(device.global_mem_size)),
                        device.has_double ? "yes" : "no", device.platform + " " + device.driver,
                        device.index == chosen ? "(default)" : ""});
    }
    if (as_json)
        print_json(detail::dump(documents));
    else
        print(detail::format_table(rows, 0));
    // With PoCL installed too, a GPU whose driver is broken would just be missing from the list.
    for (const std::string& fault : detail::split(detail::explain_missing_devices(), '\n'))
        if (!fault.empty())
            print_note(fault);
    return exit_done;
}

}  // namespace

void add_devices(Subcommand& hone)
{
    const auto as_json = std::make_shared<bool>(false);
    Subcommand command = hone.add("devices", "List the OpenCL devices and their limits");
    command.flag("--json", *as_json, "Print one JSON document");
    command.on_run([as_json] { return show_devices(*as_json); });
}

}  // namespace hone::cli
