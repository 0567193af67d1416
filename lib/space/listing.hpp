#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "space/space.hpp"

namespace hone::detail {

/// A sorted set of configurations. Each is packed into a few words, usually one, as a number whose digits are
/// its value indices, and is found again through a hash table.
class Listing {
public:
    explicit Listing(const std::vector<Parameter>& parameters);

    void add(const ValueIndices& config);
    /// Sorts what was added and drops repeats. Comes before any reading.
    void finish();

    [[nodiscard]] std::size_t size() const { return words_.size() / width_; }
    [[nodiscard]] ValueIndices at(std::size_t index) const;
    /// `config` has a valid index for each parameter.
    [[nodiscard]] std::optional<std::size_t> index_of(const ValueIndices& config) const;

private:
    [[nodiscard]] std::uint64_t word_of(const ValueIndices& config, std::size_t word) const;
    void sort();

    std::vector<std::uint64_t> sizes_;    ///< by parameter
    std::vector<std::uint64_t> strides_;  ///< by parameter, within its word
    std::vector<std::size_t> starts_;     ///< each word's first parameter, then the number of parameters
    std::size_t width_ = 1;               ///< words in a configuration
    std::vector<std::uint64_t> words_;
    std::vector<std::uint32_t> table_;  ///< an index plus one, or 0 where vacant
    int shift_ = 0;                     ///< takes a hash to a place in the table
};

}  // namespace hone::detail
