#include "plan/settings.hpp"

namespace hone::detail {

const Named<std::vector<std::string>>& observer_values()
{
    static const Named<std::vector<std::string>> values{
        {"resources", {"local_bytes", "private_bytes", "registers", "spill_bytes"}},
        {"energy", {"energy_j", "power_w"}},
    };
    return values;
}

const std::vector<std::string>& error_values()
{
    static const std::vector<std::string> values{"error_abs", "error_rel", "error_ulp", "error_norm"};
    return values;
}

}  // namespace hone::detail
