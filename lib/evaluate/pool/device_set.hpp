#pragma once

#include <memory>
#include <vector>

#include "evaluate/pool/pool.hpp"

namespace hone::detail {

/// The devices that a run may use. Those of one model share a search.
class DeviceSet {
public:
    virtual ~DeviceSet() = default;

    /// One device of each model.
    [[nodiscard]] virtual std::vector<Device> models() const = 0;

    /// An evaluator over every device of that model. Only one may exist at a time.
    [[nodiscard]] virtual std::unique_ptr<Evaluator> open(const Device& model) = 0;
};

/// The first of each model.
[[nodiscard]] std::vector<Device> models_among(const std::vector<Device>& devices);

/// `options.devices` may be of several models.
[[nodiscard]] std::unique_ptr<DeviceSet> make_local_device_set(PoolOptions options, PoolSource& pools);

}  // namespace hone::detail
