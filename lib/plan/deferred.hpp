#pragma once

#include <string>
#include <vector>

#include "base/location.hpp"
#include "plan/structs.hpp"

namespace hone::detail {

class Expression;
struct ExpressionList;

/// An expression whose value only a run can tell, since it reads a loop's variable or a buffer. It is plain
/// data, with all that its names mean.
struct Deferred {
    std::string text;
    Location origin;
    Named<std::string> constants;  ///< as the language spells them
    std::vector<std::string> slots;
    Named<Fields> buffers;

    /// A range stays a range.
    [[nodiscard]] Expression bind() const;
};

using DeferredList = std::vector<Deferred>;

[[nodiscard]] ExpressionList bind_all(const DeferredList& list);

}  // namespace hone::detail
