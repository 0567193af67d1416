#include "space/expr/lexer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "base/text.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {
namespace {

constexpr std::array<std::string_view, 11> keywords{"and", "or",   "not",  "in",    "if",   "else",
                                                    "for", "true", "True", "false", "False"};

/// Longer ones first.
constexpr std::array<std::string_view, 31> symbols{
    "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "&",
    "|",  "^",  "~",  "!",  "<",  ">",  "(",  ")",  "[",  "]",  "{", "}", ",", ":", "."};

bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

class Lexer {
public:
    Lexer(const std::shared_ptr<const FormulaText>& source, std::size_t offset)
        : source_(source), text_(source->text), begin_(offset), end_(offset)
    {
    }

    [[nodiscard]] Token read()
    {
        skip_space();
        if (end_ == text_.size())
            return token(Token::Kind::end);
        if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1))))
            return token(Token::Kind::literal, number());
        if (peek() == '"' || peek() == '\'')
            return token(Token::Kind::literal, quoted_text());
        return is_word_letter(peek()) ? word() : symbol();
    }

private:
    [[nodiscard]] char peek(std::size_t ahead = 0) const
    {
        return end_ + ahead < text_.size() ? text_[end_ + ahead] : '\0';
    }
    [[nodiscard]] std::string_view taken() const { return text_.substr(begin_, end_ - begin_); }
    [[nodiscard]] Token token(Token::Kind kind, Value value = {}) const
    {
        return {kind, taken(), std::move(value), begin_, end_};
    }
    [[noreturn]] void fail(std::string_view message) const { TextSpan{source_, begin_, end_}.fail(message); }

    void skip_space()
    {
        constexpr std::string_view no_break_space = "\xC2\xA0";
        for (;; ++end_) {
            if (text_.substr(end_).starts_with(no_break_space))
                ++end_;
            else if (peek() != ' ' && (peek() < '\t' || peek() > '\r'))
                break;
        }
        begin_ = end_;
    }

    Token word()
    {
        while (is_word_letter(peek()))
            ++end_;
        if (!is_reserved_word(taken()))
            return token(Token::Kind::name);
        const std::string lower = to_lower(taken());
        if (lower == "true" || lower == "false")
            return token(Token::Kind::literal, lower == "true");
        return token(Token::Kind::symbol);
    }

    Token symbol()
    {
        for (const std::string_view candidate : symbols) {
            if (!text_.substr(end_).starts_with(candidate))
                continue;
            end_ += candidate.size();
            Token found = token(Token::Kind::symbol);
            found.text = candidate == "&&" ? "and" : candidate == "||" ? "or" : candidate;
            return found;
        }
        const char letter = text_[end_++];
        if (letter == '=')
            fail("unexpected '='; to compare, write '=='");
        if (letter == '?')
            fail("unexpected '?'; to choose, write 'a if condition else b'");
        if (letter > ' ' && letter <= '~')
            fail(fmt::format("unexpected '{}'", letter));
        fail(fmt::format("unexpected byte 0x{:02x}; outside quotes an expression is plain ASCII",
                         static_cast<unsigned char>(letter)));
    }

    Value number()
    {
        const auto prefix = std::string_view("bBoOxX").find(peek(1));
        const int base =
            peek() != '0' || prefix == std::string_view::npos ? 10 : std::array{2, 8, 16}[prefix / 2];
        std::string digits;
        for (end_ += base == 10 ? 0 : 2;; ++end_) {
            const bool follows_e = base == 10 && (digits.ends_with('e') || digits.ends_with('E'));
            const bool is_sign = follows_e && (peek() == '-' || peek() == '+');
            if (!is_word_letter(peek()) && peek() != '.' && !is_sign)
                break;
            const bool separates =
                peek() == '_' && (base == 16 || is_digit(peek(1))) && is_word_letter(peek(1));
            if (!separates)
                digits += peek();
        }
        if (base == 10 && digits.find_first_of(".eE") != std::string::npos)
            return converted<double>(digits);
        const auto integer = converted<std::int64_t>(digits, base);
        // C would read it as octal.
        if (base == 10 && digits[0] == '0' && integer != 0)
            fail("an integer cannot start with 0");
        return integer;
    }

    template <class Number, class... Base>
    [[nodiscard]] Number converted(const std::string& digits, Base... base) const
    {
        Number number{};
        const auto [stop, error] =
            std::from_chars(digits.data(), digits.data() + digits.size(), number, base...);
        if (error == std::errc::result_out_of_range)
            fail("this number does not fit in 64 bits with a sign; expressions reach 2**63 - 1");
        if (error != std::errc() || stop != digits.data() + digits.size())
            fail(fmt::format("'{}' is not a number", taken().substr(0, 40)));
        return number;
    }

    Value quoted_text()
    {
        const char quote = text_[end_++];
        std::string text;
        for (; peek() != quote; ++end_) {
            if (end_ == text_.size())
                fail("this text has no closing quote");
            if (peek() != '\\') {
                text += peek();
                continue;
            }
            const auto escape = std::string_view("\\'\"ntr").find(peek(1));
            if (escape == std::string_view::npos)
                TextSpan{source_, end_, end_ + 1}.fail(
                    R"(unknown escape; there are \\, \', \", \n, \t and \r)");
            text += "\\'\"\n\t\r"[escape];
            ++end_;
        }
        ++end_;
        return text;
    }

    const std::shared_ptr<const FormulaText>& source_;
    std::string_view text_;
    std::size_t begin_;
    std::size_t end_;
};

}  // namespace

Token read_token(const std::shared_ptr<const FormulaText>& source, std::size_t offset)
{
    return Lexer(source, offset).read();
}

bool is_reserved_word(std::string_view name)
{
    return std::find(keywords.begin(), keywords.end(), name) != keywords.end();
}

}  // namespace hone::detail
