#include "plan/likeness.hpp"

namespace hone::detail {

Likeness likeness(const Device& left, const Device& right)
{
    if (model_of(left) == model_of(right))
        return left.driver == right.driver ? Likeness::interchangeable : Likeness::same_model;
    if (left.type != right.type)
        return Likeness::none;
    const bool is_same_chip =
        left.name == right.name ||
        (left.compute_capability > 0 && left.compute_capability == right.compute_capability);
    return is_same_chip ? Likeness::same_architecture : Likeness::same_type;
}

Value model_of(const Device& device)
{
    return Value::List{device.name, device.vendor, device.type, device.compute_units};
}

}  // namespace hone::detail
