#include "evaluate/pool/device_set.hpp"
#include "plan/likeness.hpp"

#include <algorithm>

namespace hone::detail {
namespace {

class LocalDeviceSet : public DeviceSet {
public:
    explicit LocalDeviceSet(PoolOptions options) : options_(std::move(options)) {}

    std::vector<Device> models() const override
    {
        std::vector<Device> models;
        for (const Device& device : options_.devices)
            if (std::ranges::none_of(models, [&](const Device& model) {
                    return likeness(model, device) == Likeness::interchangeable;
                }))
                models.push_back(device);
        return models;
    }

    std::unique_ptr<Evaluator> open(const Device& model) override
    {
        PoolOptions options = options_;
        std::erase_if(options.devices, [&](const Device& device) {
            return likeness(model, device) != Likeness::interchangeable;
        });
        return make_pool(std::move(options));
    }

private:
    PoolOptions options_;
};

}  // namespace

std::unique_ptr<DeviceSet> make_local_device_set(PoolOptions options)
{
    return std::make_unique<LocalDeviceSet>(std::move(options));
}

}  // namespace hone::detail
