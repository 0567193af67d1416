#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/random.hpp"

namespace hone::detail {

/// `text` after one to three random edits, some of which insert one of `words`.
inline std::string mutated(std::string text, Random& random, const std::vector<std::string_view>& words)
{
    for (auto edits = random.below(3) + 1; edits > 0 && !text.empty(); --edits) {
        const std::size_t at = random.below(text.size());
        const std::size_t length = random.below(8);
        switch (random.below(8)) {
        case 0: text[at] = static_cast<char>(random.below(256)); break;
        case 1: text.erase(at, length); break;
        case 2: text.insert(at, text.substr(random.below(text.size()), 8 * length)); break;
        case 3: text.erase(at, text.find('\n', at) - at); break;
        default: text.replace(at, length / 2, words[random.below(words.size())]);
        }
    }
    return text;
}

}  // namespace hone::detail
