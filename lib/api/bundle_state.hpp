#pragma once

#include "hone/bundle.hpp"
#include "runtime/campaign_kernel.hpp"

namespace hone::detail {

/// What a hone::Bundle holds.
struct BundleState {
    ShippedCampaign campaign;
    Dispatcher dispatcher;

    /// `name` stands for the bundle in messages.
    [[nodiscard]] static Bundle make(std::string_view bytes, const std::string& name);
    [[nodiscard]] static const BundleState& of(const Bundle& bundle) { return *bundle.state_; }
};

}  // namespace hone::detail
