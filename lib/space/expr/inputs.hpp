#pragma once

#include <map>
#include <string>

#include "space/expr/node.hpp"

namespace hone::detail {

/// What a bound tree reads: a node for each name.
struct TreeInputs {
    std::map<std::string, const Node*> slots;
    std::map<std::string, const Node*> arrays;
    std::size_t register_count = 0;
};

[[nodiscard]] TreeInputs inputs_of(const Node& root);

}  // namespace hone::detail
