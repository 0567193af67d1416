#include "base/option_words.hpp"

namespace hone::detail {

std::vector<std::string> option_words(std::string_view options, std::string_view blanks)
{
    std::vector<std::string> words(1);
    for (bool is_quoted = false; const char letter : options) {
        is_quoted = is_quoted != (letter == '"');
        if (is_quoted || blanks.find(letter) == std::string_view::npos)
            words.back() += letter;
        else
            words.emplace_back();
    }
    std::erase(words, "");
    return words;
}

}  // namespace hone::detail
