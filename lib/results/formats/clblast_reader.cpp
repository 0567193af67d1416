#include "results/formats/readers.hpp"

namespace hone::detail {
namespace {

FileRecord read_clblast_result(const JsonField& result, const Recording& header)
{
    const double time_ms = result.at("time").number();
    if (time_ms < 0)
        result.at("time").fail("a time cannot be negative");
    // CLBlast lists only the configurations that matched its reference.
    return {{read_bare_configuration(result.at("parameters"), header),
             {.verified = true, .time_ms = time_ms, .spent = {.measure_ms = time_ms}, .is_confirmed = true}}};
}

}  // namespace

Reader clblast_reader(const JsonField& root, const JsonField* first)
{
    Recording header{.format = "clblast",
                     .device_name = root.text_or("device", root.text_or("clblast_device_name", ""))};
    for (const auto& [name, item] : root.members()) {
        const auto* text = std::get_if<std::string>(&item.data);
        if (text != nullptr && (name.starts_with("arg_") || name == "precision"))
            header.variables.set(name == "precision" ? name : name.substr(4), number_if_possible(*text));
    }
    if (first != nullptr) {
        header.kernel_name = first->at("kernel").text();
        header.parameters = parameters_named_in(first->at("parameters"));
    }
    return {.header = std::move(header), .read = read_clblast_result, .has_zero_times = true};
}

}  // namespace hone::detail
