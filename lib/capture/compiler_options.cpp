#include "capture/compiler_options.hpp"

#include "base/option_words.hpp"

namespace hone::detail {

std::vector<CompilerOption> parse_options(std::string_view options)
{
    std::vector<CompilerOption> found;
    const std::vector<std::string> words = option_words(options, " \t\n\v\f\r");
    for (std::size_t next = 0; next < words.size();) {
        const std::string& word = words[next++];
        CompilerOption& option = found.emplace_back(CompilerOption{word});
        if (word.starts_with("-D") || word.starts_with("-I"))
            option = {word.substr(0, 2),
                      word.size() == 2 && next < words.size() ? words[next++] : word.substr(2)};
        if (option.flag == "-I")
            std::erase(option.operand, '"');
    }
    return found;
}

}  // namespace hone::detail
