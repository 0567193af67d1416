#pragma once

#include "base/json.hpp"
#include "cli/selection.hpp"

namespace hone::cli {

/// The winners that an export gives to applications.
class Shipment {
public:
    /// With `max_configs`, only so many configurations for each campaign and model of device, and a rule.
    Shipment(const Selection& selection, std::optional<std::uint64_t> max_configs)
        : selection_(selection), max_configs_(max_configs)
    {
    }

    [[nodiscard]] std::string winners_text();
    [[nodiscard]] std::string bundle_text();

    /// What the last of those made: what a call must give, and what keeping few configurations loses.
    [[nodiscard]] std::string summary() const;
    /// Adds the same to a JSON object.
    void describe_in(detail::Json& document) const;

private:
    [[nodiscard]] std::vector<detail::WinnerEntry> keep_few(std::vector<detail::TunedSize> sizes,
                                                            std::span<const std::string> ignored);

    const Selection& selection_;
    std::optional<std::uint64_t> max_configs_;
    std::vector<detail::FewConfigs> kept_;
    std::vector<std::string> required_;
};

}  // namespace hone::cli
