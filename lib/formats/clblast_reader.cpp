#include <algorithm>
#include <charconv>

#include "formats/readers.hpp"

namespace hone::detail {
namespace {

/// The header spells every value as text.
Value number_if_possible(const std::string& text)
{
    const char* end = text.data() + text.size();
    std::int64_t integer = 0;
    if (const auto result = std::from_chars(text.data(), end, integer);
        result.ec == std::errc() && result.ptr == end)
        return integer;
    double real = 0;
    if (const auto result = std::from_chars(text.data(), end, real);
        result.ec == std::errc() && result.ptr == end)
        return real;
    return text;
}

Recording read_clblast_header(const JsonField& root)
{
    Recording header{.format = "clblast",
                     .device_name = root.text_or("device", root.text_or("clblast_device_name", ""))};
    for (const auto& [name, item] : root.members()) {
        const auto* text = std::get_if<std::string>(&item.data);
        if (text != nullptr && (name.starts_with("arg_") || name == "precision"))
            header.variables.set(name == "precision" ? name : name.substr(4), number_if_possible(*text));
    }
    return header;
}

}  // namespace

std::vector<Recording> read_clblast(const JsonField& root)
{
    const Recording header = read_clblast_header(root);
    std::vector<Recording> recordings;
    for (const JsonField& result : root.at("results").items()) {
        const std::string kernel = result.at("kernel").text();
        auto recording = std::find_if(recordings.begin(), recordings.end(),
                                      [&](const Recording& other) { return other.kernel_name == kernel; });
        if (recording == recordings.end()) {
            recording = recordings.insert(recordings.end(), header);
            recording->kernel_name = kernel;
        }
        const double time_ms = result.at("time").number();
        if (time_ms < 0)
            result.at("time").fail("a time cannot be negative");
        if (time_ms == 0 && recording->notices.empty())
            recording->notices.emplace_back(
                "some times are 0.000 ms, too short for the file's three decimals");
        Configuration config = read_bare_configuration(result.at("parameters"), *recording);
        // CLBlast lists only the configurations that matched its reference.
        recording->entries.push_back(
            {std::move(config),
             {.verified = true, .time_ms = time_ms, .spent = {.measure_ms = time_ms}},
             {}});
    }
    return recordings.empty() ? std::vector{header} : recordings;
}

}  // namespace hone::detail
