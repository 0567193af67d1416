#include "base/c_text.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace hone::detail {
namespace {

/// Gives a text's characters, leaving out each backslash that joins two lines.
class SplicedText {
public:
    explicit SplicedText(std::string_view text) : text_(text) {}

    [[nodiscard]] std::size_t position() const { return at_; }

    bool is_at_end()
    {
        // Compilers allow blanks after the backslash.
        while (at_ < text_.size() && text_[at_] == '\\') {
            const std::size_t end = text_.find_first_not_of(" \t", at_ + 1);
            if (end == std::string_view::npos || text_[end] != '\n')
                break;
            at_ = end + 1;
        }
        return at_ == text_.size();
    }

    /// The end of the text reads as endless newlines.
    char peek() { return is_at_end() ? '\n' : text_[at_]; }
    char take() { return is_at_end() ? '\n' : text_[at_++]; }
    bool accept(char letter) { return peek() == letter && take() == letter; }

private:
    std::string_view text_;
    std::size_t at_ = 0;
};

std::string take_code_line(SplicedText& text)
{
    std::string code;
    char quote = 0;
    for (char letter = text.take(); letter != '\n'; letter = text.take()) {
        if (quote != 0) {
            code += letter;
            if (letter == '\\' && text.peek() != '\n')
                code += text.take();
            else if (letter == quote)
                quote = 0;
        } else if (letter == '/' && text.accept('/')) {
            while (text.peek() != '\n')
                text.take();
        } else if (letter == '/' && text.accept('*')) {
            while (!text.is_at_end() && (text.take() != '*' || !text.accept('/'))) {
            }
            code += ' ';
        } else {
            code += letter;
            quote = letter == '"' || letter == '\'' ? letter : '\0';
        }
    }
    return code;
}

}  // namespace

std::string CLine::macro() const
{
    return {operand.begin(), std::ranges::find_if_not(operand, is_word_letter)};
}

std::vector<CLine> split_c_lines(std::string_view text)
{
    std::vector<CLine> lines;
    SplicedText rest(text);
    for (int number = 1; rest.position() < text.size(); number = lines.back().next_number) {
        const std::size_t start = rest.position();
        CLine line{.code = take_code_line(rest), .number = number};
        line.written = text.substr(start, rest.position() - start);
        line.next_number = number + static_cast<int>(std::ranges::count(line.written, '\n'));
        if (const std::string_view code = trim(line.code); code.starts_with('#') || code.starts_with("%:")) {
            const std::string_view words = trim(code.substr(code[0] == '#' ? 1 : 2));
            line.directive.assign(words.begin(), std::ranges::find_if_not(words, is_word_letter));
            line.operand = trim(words.substr(line.directive.size()));
        }
        lines.push_back(std::move(line));
    }
    return lines;
}

std::vector<std::string_view> split_c_tokens(std::string_view code)
{
    std::vector<std::string_view> tokens;
    for (code = trim(code); !code.empty(); code = trim(code.substr(tokens.back().size()))) {
        const auto length = std::ranges::find_if_not(code, is_word_letter) - code.begin();
        tokens.push_back(code.substr(0, std::max<std::size_t>(length, 1)));
    }
    return tokens;
}

void Mentions::add(std::string_view code)
{
    // Strings count too, because _Pragma("unroll N") expands N.
    for (const std::string_view token : split_c_tokens(code))
        if (is_identifier(token))
            names_.emplace(token);
    pastes_ = pastes_ || contains(code, "##");
}

bool Mentions::has(std::string_view name, bool pasted_elsewhere) const
{
    for (std::size_t length = 1; length < name.size() && (pastes_ || pasted_elsewhere); ++length)
        if (names_.contains(name.substr(0, length)))
            return true;
    return names_.contains(name);
}

}  // namespace hone::detail
