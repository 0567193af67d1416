#pragma once

#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "base/location.hpp"
#include "base/vector_of.hpp"

namespace hone::detail {

/// A text file as any editor saved it, in UTF-8 with no byte order mark and with lines that end in \n.
[[nodiscard]] std::string decode_text(std::string_view bytes);

/// What a user wrote, which the parts of a campaign point into.
struct WrittenText {
    std::string file;
    std::string text;                      ///< UTF-8, with lines that end in \n
    std::vector<std::size_t> line_starts;  ///< none for a snippet of one line, which has no line number

    WrittenText(std::string file_name, std::string content);
    [[nodiscard]] Location locate(std::size_t position, std::size_t length) const;
};

/// A name, a number or an expression, with its place. It stays text until a problem is bound, so `no` and
/// `1e6` mean what the part that holds them wants.
struct Text {
    std::string text;
    bool is_plain = true;  ///< written without quotes, so that a lone name may be a variable's
    std::shared_ptr<const WrittenText> document;
    std::size_t position = 0;

    [[nodiscard]] Location location() const;
    /// Where a part of `text` stands in the file, through quotes, escapes and folded lines.
    [[nodiscard]] Location locate(std::size_t offset, std::size_t length) const;
    [[noreturn]] void fail(std::string_view message) const;
    /// The place of `text` among `words`. Fails, calling it `what`, if it is none of them.
    [[nodiscard]] std::size_t choice(std::string_view what, const std::vector<std::string>& words) const;
};

/// Text that stands in no campaign file. Its errors name `part` in place of a file and a line.
[[nodiscard]] Text snippet(std::string part, const std::string& text);

/// Ends a message about a word that is not among `words`.
[[nodiscard]] std::string suggest_or_list(std::string_view word, const std::vector<std::string>& words);

/// The notice that `what` has no effect.
[[nodiscard]] std::string describe_ignored(Location where, std::string_view what, std::string_view reason);

/// One text, or a list of terms.
struct Term : Text {
    bool is_list = false;
    std::vector<Term> items;

    Term() = default;
    Term(Text single) : Text(std::move(single)) {}
    Term(Text place, std::vector<Term> list) : Text(std::move(place)), is_list(true), items(std::move(list))
    {
    }

    /// One text is a list of one.
    [[nodiscard]] std::vector<Term> list() const { return is_list ? items : std::vector{*this}; }
};

}  // namespace hone::detail
