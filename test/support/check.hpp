#pragma once

#include <ostream>
#include <string>
#include <string_view>

#include <doctest/doctest.h>

#include "hone/error.hpp"

namespace hone::detail {

/// The message of the `Failure` that `action` throws, or "no error".
template <class Failure = InputError, class Action>
[[nodiscard]] std::string error_of(Action&& action)
{
    try {
        std::forward<Action>(action)();
    } catch (const Failure& error) {
        return error.what();
    }
    return "no error";
}

}  // namespace hone::detail

/// Shows the whole text when the part is missing.
#define CHECK_CONTAINS(text, part)                                                                           \
    do {                                                                                                     \
        const std::string& whole_text = std::string(text);                                                   \
        INFO(whole_text);                                                                                    \
        CHECK(whole_text.find(part) != std::string::npos);                                                   \
    } while (false)
