#pragma once

#include <string>
#include <string_view>

#include "hone/error.hpp"

namespace hone::detail {

/// A place in a user's file.
struct Location {
    std::string file;  ///< empty when the text came from no file
    int line = 0;      ///< from 1; 0 when unknown
    int column = 0;    ///< from 1
    int length = 1;    ///< how many characters to underline
    std::string line_text;
};

/// "file:line:column: message", then the line with the place underlined.
[[nodiscard]] std::string describe(const Location& where, std::string_view message);

/// Throws an InputError that holds `describe(where, message)`.
[[noreturn]] void fail_at(const Location& where, std::string_view message);

/// Runs `action`, and puts `where` before the message of an InputError that it throws.
template <class Action>
auto located(const Location& where, std::string_view subject, Action action)
{
    try {
        return action();
    } catch (const InputError& error) {
        fail_at(where, std::string(subject) + ": " + error.what());
    }
}

}  // namespace hone::detail
