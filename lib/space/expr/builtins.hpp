#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "space/expr/node.hpp"

namespace hone::detail {

class Machine;

/// A function of the language. It evaluates the call's arguments itself, so that it can stream a sequence.
struct Builtin {
    std::string_view name;
    std::size_t min_arguments = 1;
    std::size_t max_arguments = 1;
    Operand (*evaluate)(Machine& machine, const Node& call) = nullptr;
};

/// Null if there is none.
[[nodiscard]] const Builtin* find_builtin(std::string_view name);
[[nodiscard]] std::vector<std::string> builtin_names();

[[nodiscard]] inline bool is_call_of(const Node& node, std::string_view name)
{
    return node.op == Op::call && node.builtin->name == name;
}

}  // namespace hone::detail
