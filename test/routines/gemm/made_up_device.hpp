#pragma once

#include "hone/device.hpp"

namespace hone::detail {

inline Device made_up_device(const char* type, int capability, std::uint64_t group_size = 1024)
{
    return {.name = "Acme",
            .type = type,
            .driver = "580.1",
            .compute_units = 100,
            .max_work_group_size = group_size,
            .max_work_item_sizes = {group_size, 1, 1},
            .local_mem_size = 32 << 10,
            .max_alloc_size = 1 << 30,
            .compute_capability = capability,
            .has_double = true};
}

}  // namespace hone::detail
