#pragma once

#include <cstdint>
#include <utility>

namespace hone::detail {

/// SplitMix64 with its own distributions: the standard ones differ between libraries, and a seed must give
/// the same numbers everywhere.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(mix(seed)) {}

    /// One of many independent streams of a seed.
    Random(std::uint64_t seed, std::uint64_t stream) : state_(mix(mix(seed) + stream)) {}

    std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15); }

    /// In [0, 1).
    double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
    double uniform(double low, double high) { return low + (high - low) * uniform(); }

    /// In [0, count), without bias. A count of 0 stands for 2^64.
    std::uint64_t below(std::uint64_t count);

    /// Standard normal.
    double normal();

    bool chance(double probability) { return uniform() < probability; }

    template <class Items>
    void shuffle(Items& items)
    {
        for (auto left = items.size(); left > 1; --left)
            std::swap(items[left - 1], items[below(left)]);
    }

private:
    static std::uint64_t mix(std::uint64_t bits)
    {
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31);
    }

    std::uint64_t state_;
};

}  // namespace hone::detail
