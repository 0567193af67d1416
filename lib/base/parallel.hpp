#pragma once

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "base/array.hpp"
#include "base/os/system.hpp"
#include "base/random.hpp"
#include "base/rounding.hpp"

namespace hone::detail {

/// Calls `action` with each number below `count`, on every core if there are enough. It must not throw.
template <class Action>
void share_out(std::size_t count, const Action& action)
{
    static const std::size_t cores = usable_cores();
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t i = next++; i < count; i = next++)
            action(i);
    };
    std::vector<std::jthread> threads;
    for (std::size_t i = 1; i < std::min(cores, count / 4); ++i)
        threads.emplace_back(work);
    work();
}

/// How many scalars of an array make one task.
inline constexpr std::size_t scalars_in_task = 1 << 16;

/// An array with `value(index, random)` as each scalar. The numbers do not depend on how many cores there
/// are.
template <class Generator>
[[nodiscard]] Array generate_array(DataType type, Shape shape, std::uint64_t seed, const Generator& value)
{
    Array array = Array::zeros(type, std::move(shape));
    const std::size_t count = array.scalar_count();
    share_out(divide_up(count, scalars_in_task), [&](std::size_t task) {
        Random random(seed, task);
        for (std::size_t i = task * scalars_in_task; i < std::min((task + 1) * scalars_in_task, count); ++i)
            array.set(i, value(i, random));
    });
    return array;
}

}  // namespace hone::detail
