#pragma once

#include "base/os/channel.hpp"

namespace hone::detail {

/// A worker process's whole life: it answers requests until the channel closes.
void serve(Channel& channel);

}  // namespace hone::detail
