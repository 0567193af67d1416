#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hone/export.hpp"
#include "hone/value.hpp"

namespace hone {

/// Where the configuration that an application runs came from, in the order of preference.
enum class Match {
    forced,          ///< the caller gave some or all of a routine's values
    exact,           ///< the best for this kernel, size and model of device
    nearest_size,    ///< the best at another size on this model of device
    similar_device,  ///< the best on another device of the same type
    outdated,        ///< the best before the kernel or its campaign was changed
    defaults,        ///< nothing that is stored applies
};

/// The configuration that was picked for an application, and why.
struct Choice {
    Match match = Match::defaults;
    Configuration config;
    Variables tuned_variables;         ///< the size that it won at; empty for the defaults
    std::string tuned_device;          ///< the device that it won on; likewise
    std::vector<std::string> skipped;  ///< for each closer winner, why it cannot run here
    bool provisional = false;          ///< it leads an unfinished search, and has not passed the final checks
    std::string missing_database{};    ///< the path of a database that was named and does not exist
    bool by_rule = false;  ///< a rule that was fitted at export picked it, and not the nearness of its size
};

/// The enumerator's name.
[[nodiscard]] HONE_API std::string_view to_string(Match match);

/// "block=64, tile=4 (the best at n=4096, the nearest size)".
[[nodiscard]] HONE_API std::string to_string(const Choice& choice);

}  // namespace hone
