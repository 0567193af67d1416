#pragma once

#include <string>

#include "plan/routine.hpp"
#include "runtime/launcher.hpp"

namespace hone::detail {

/// A configuration missed a known answer on this driver.
class WrongAnswer : public Error {
public:
    using Error::Error;
};

/// Runs `launcher`, which has the known answer's plan, and says how its outputs are wrong. Empty if they are
/// right. It uses a queue and buffers of its own, since the application's queue may be waiting for an event.
[[nodiscard]] std::string find_wrong_answer(const KnownAnswer& known, Launcher& launcher,
                                            const DeviceContext& device);

}  // namespace hone::detail
