#include <algorithm>
#include <charconv>

#include "evaluate/worker/observer.hpp"

namespace hone::detail {
namespace {

/// The number that stands before the first `label`.
std::optional<double> number_before(std::string_view text, std::string_view label)
{
    const std::size_t end = text.find(label);
    if (end == std::string_view::npos || end == 0)
        return std::nullopt;
    const std::size_t start = text.find_last_not_of("0123456789", end - 1) + 1;
    unsigned number = 0;
    const bool is_number = std::from_chars(text.data() + start, text.data() + end, number).ec == std::errc{};
    return is_number ? std::optional<double>(number) : std::nullopt;
}

}  // namespace

Metrics resources_in_log(std::string_view log, const std::string& kernel)
{
    const std::size_t start = log.find("entry function '" + kernel + "'");
    if (start == std::string_view::npos)
        return {};
    const std::string_view section = log.substr(start, log.find("entry function '", start + 1) - start);
    Metrics found;
    if (const auto registers = number_before(section, " registers"))
        found.set("registers", *registers);
    if (const auto spilled = number_before(section, " bytes spill stores"))
        found.set("spill_bytes", *spilled);
    return found;
}

Metrics observe_resources(const Subject& subject, std::vector<std::string>& notices)
{
    Metrics most;
    const auto note = [&](const std::string& name, double value) {
        most.set(name, most.contains(name) ? std::max(most.at(name), value) : value);
    };
    const auto& launches = subject.executor.plan().launches;
    for (std::size_t launch = 0; launch < launches.size(); ++launch) {
        for (const auto& [name, value] : subject.executor.kernel(launch).resources())
            note(name, value);
        for (const auto& [name, value] :
             resources_in_log(subject.build_logs[launches[launch].program], launches[launch].kernel))
            note(name, value);
    }
    if (!most.contains("registers"))
        notices.emplace_back("registers and spill_bytes are unavailable: this compiler does not log them");
    return most;
}

}  // namespace hone::detail
