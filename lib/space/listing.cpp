#include "space/listing.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

namespace hone::detail {
namespace {

std::uint64_t stir(std::uint64_t hash, std::uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return (hash ^ (hash >> 32)) * 0xbf58476d1ce4e5b9;
}

/// Several times faster than std::sort here, where sorting would be most of the time to build a space.
void radix_sort(std::vector<std::uint64_t>& keys)
{
    constexpr int digit_bits = 11;
    constexpr std::uint64_t mask = (1U << digit_bits) - 1;
    const auto bits = static_cast<int>(std::bit_width(*std::max_element(keys.begin(), keys.end())));
    std::vector<std::uint64_t> sorted(keys.size());
    for (int shift = 0; shift < bits; shift += digit_bits) {
        std::vector<std::size_t> places(mask + 1);
        for (const std::uint64_t key : keys)
            ++places[(key >> shift) & mask];
        std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
        for (const std::uint64_t key : keys)
            sorted[places[(key >> shift) & mask]++] = key;
        keys.swap(sorted);
    }
}

}  // namespace

Listing::Listing(const std::vector<Parameter>& parameters)
    : sizes_(parameters.size()), strides_(parameters.size()), starts_{parameters.size()}
{
    std::uint64_t stride = 1;
    for (std::size_t index = parameters.size(); index-- > 0;) {
        sizes_[index] = std::max<std::size_t>(parameters[index].values.size(), 1);
        if (stride > UINT64_MAX / sizes_[index]) {
            starts_.push_back(index + 1);
            stride = 1;
        }
        strides_[index] = stride;
        stride *= sizes_[index];
    }
    width_ = starts_.size();
    starts_.push_back(0);
    std::reverse(starts_.begin(), starts_.end());
}

std::uint64_t Listing::word_of(const ValueIndices& config, std::size_t word) const
{
    std::uint64_t packed = 0;
    for (std::size_t index = starts_[word]; index < starts_[word + 1]; ++index)
        packed += config[index] * strides_[index];
    return packed;
}

void Listing::add(const ValueIndices& config)
{
    for (std::size_t word = 0; word < width_; ++word)
        words_.push_back(word_of(config, word));
}

void Listing::sort()
{
    if (width_ == 1) {
        if (!std::is_sorted(words_.begin(), words_.end()))
            radix_sort(words_);
        words_.erase(std::unique(words_.begin(), words_.end()), words_.end());
        return;
    }
    using Row = std::span<const std::uint64_t>;
    std::vector<Row> rows;
    rows.reserve(size());
    for (std::size_t index = 0; index < size(); ++index)
        rows.emplace_back(&words_[index * width_], width_);
    std::sort(rows.begin(), rows.end(), [](Row left, Row right) {
        return std::lexicographical_compare(left.begin(), left.end(), right.begin(), right.end());
    });
    std::vector<std::uint64_t> sorted;
    for (const Row row : rows)
        if (sorted.empty() || !std::equal(row.rbegin(), row.rend(), sorted.rbegin()))
            sorted.insert(sorted.end(), row.begin(), row.end());
    words_ = std::move(sorted);
}

void Listing::finish()
{
    sort();
    table_.assign(std::bit_ceil(2 * size() + 2), 0);
    shift_ = 64 - std::countr_zero(table_.size());
    for (std::size_t index = 0, count = size(); index < count; ++index) {
        std::uint64_t hash = 0;
        for (std::size_t word = 0; word < width_; ++word)
            hash = stir(hash, words_[index * width_ + word]);
        std::size_t place = hash >> shift_;
        while (table_[place] != 0)
            place = (place + 1) & (table_.size() - 1);
        table_[place] = static_cast<std::uint32_t>(index + 1);
    }
}

ValueIndices Listing::at(std::size_t index) const
{
    ValueIndices config(sizes_.size());
    for (std::size_t word = 0; word < width_; ++word) {
        std::uint64_t packed = words_.at(index * width_ + word);
        for (std::size_t parameter = starts_[word + 1]; parameter-- > starts_[word];) {
            config[parameter] = static_cast<std::uint32_t>(packed % sizes_[parameter]);
            packed /= sizes_[parameter];
        }
    }
    return config;
}

std::optional<std::size_t> Listing::index_of(const ValueIndices& config) const
{
    const std::uint64_t first = word_of(config, 0);
    std::uint64_t hash = stir(0, first);
    for (std::size_t word = 1; word < width_; ++word)
        hash = stir(hash, word_of(config, word));
    for (std::size_t place = hash >> shift_; table_[place] != 0; place = (place + 1) & (table_.size() - 1)) {
        const std::size_t index = table_[place] - 1;
        bool is_same = words_[index * width_] == first;
        for (std::size_t word = 1; is_same && word < width_; ++word)
            is_same = words_[index * width_ + word] == word_of(config, word);
        if (is_same)
            return index;
    }
    return std::nullopt;
}

}  // namespace hone::detail
