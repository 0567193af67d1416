#include "hone/choice.hpp"

#include <array>

#include <fmt/format.h>

namespace hone {

std::string_view to_string(Match match)
{
    constexpr std::array names{"forced", "exact", "nearest_size", "similar_device", "outdated", "defaults"};
    return names.at(static_cast<std::size_t>(match));
}

std::string to_string(const Choice& choice)
{
    const std::string size = choice.tuned_variables.empty() ? "" : " at " + to_string(choice.tuned_variables);
    const auto reason = [&]() -> std::string {
        switch (choice.match) {
        case Match::forced: return "forced by the caller";
        case Match::exact: return "the best for this device and size";
        case Match::nearest_size:
            return fmt::format("the best{}, {}", size,
                               choice.by_rule ? "and the rule's pick for this size" : "the nearest size");
        case Match::similar_device:
            return fmt::format("the best{} on {}, a similar device", size, choice.tuned_device);
        case Match::outdated:
            return fmt::format("the best{} on {} before the kernel changed", size, choice.tuned_device);
        case Match::defaults: break;
        }
        return "the defaults: no stored winner applies";
    };
    return fmt::format("{} ({}{}{})", to_string(choice.config), reason(),
                       choice.provisional ? "; provisional: it has not met the final checks" : "",
                       choice.missing_database.empty() ? ""
                                                       : "; there is no database " + choice.missing_database);
}

}  // namespace hone
