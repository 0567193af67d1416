#include "evaluate/pool/device_set.hpp"
#include "plan/likeness.hpp"

#include <algorithm>

namespace hone::detail {
namespace {

class LocalDeviceSet : public DeviceSet {
public:
    LocalDeviceSet(PoolOptions options, PoolSource& pools) : options_(std::move(options)), pools_(pools) {}

    std::vector<Device> models() const override { return models_among(options_.devices); }

    std::unique_ptr<Evaluator> open(const Device& model) override
    {
        PoolOptions options = options_;
        std::erase_if(options.devices, [&](const Device& device) {
            return likeness(model, device) != Likeness::interchangeable;
        });
        return pools_.open(std::move(options));
    }

private:
    PoolOptions options_;
    PoolSource& pools_;
};

}  // namespace

std::vector<Device> models_among(const std::vector<Device>& devices)
{
    std::vector<Device> models;
    for (const Device& device : devices)
        if (std::ranges::none_of(models, [&](const Device& model) {
                return likeness(model, device) == Likeness::interchangeable;
            }))
            models.push_back(device);
    return models;
}

std::unique_ptr<DeviceSet> make_local_device_set(PoolOptions options, PoolSource& pools)
{
    return std::make_unique<LocalDeviceSet>(std::move(options), pools);
}

}  // namespace hone::detail
