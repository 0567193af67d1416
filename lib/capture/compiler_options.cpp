#include "capture/compiler_options.hpp"

#include <cctype>

namespace hone::detail {
namespace {

std::string take_option(std::string_view& text)
{
    std::string word;
    for (bool is_quoted = false; !text.empty(); text.remove_prefix(1)) {
        is_quoted = is_quoted != (text[0] == '"');
        if (is_quoted || std::isspace(static_cast<unsigned char>(text[0])) == 0)
            word += text[0];
        else if (!word.empty())
            break;
    }
    return word;
}

}  // namespace

std::vector<CompilerOption> parse_options(std::string_view options)
{
    std::vector<CompilerOption> found;
    for (std::string word; !(word = take_option(options)).empty();) {
        CompilerOption& option = found.emplace_back(CompilerOption{word});
        if (word.starts_with("-D") || word.starts_with("-I"))
            option = {word.substr(0, 2), word.size() > 2 ? word.substr(2) : take_option(options)};
        if (option.flag == "-I")
            std::erase(option.operand, '"');
    }
    return found;
}

}  // namespace hone::detail
