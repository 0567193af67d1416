#pragma once

#include <optional>
#include <variant>

#include "plan/deferred.hpp"

namespace hone::detail {

/// What a step does. Buffers and values are named by their indices into Plan::arguments.
namespace step {

/// A launch's sizes, where they follow a loop.
struct Geometry {
    DeferredList size;
    bool size_counts_groups = false;
    DeferredList local;
    DeferredList offset;
};

struct Launch {
    std::size_t launch = 0;  ///< an index into Plan::launches
    std::optional<Geometry> geometry;
};

/// Runs the steps that follow it, once for each item.
struct Loop {
    std::string variable;
    Deferred items;
    std::optional<Deferred> until;
    std::size_t body_size = 0;  ///< with the steps of inner loops
};

struct Swap {
    std::size_t first = 0;
    std::size_t second = 0;
};

struct Fill {
    std::size_t buffer = 0;
    std::size_t value = 0;  ///< one element
};

struct Copy {
    std::size_t from = 0;
    std::size_t to = 0;
};

}  // namespace step

/// Scalars of a value argument that follow a loop.
struct LoopValue {
    std::size_t argument = 0;
    Scalar scalar = Scalar::i32;
    std::vector<std::size_t> offsets;
    DeferredList numbers;  ///< one for all, or one for each offset
};

struct Step {
    std::variant<step::Launch, step::Loop, step::Swap, step::Fill, step::Copy> action;
    std::optional<Deferred> when;
    bool is_timed = true;           ///< false for each step of an untimed loop too
    std::vector<LoopValue> values;  ///< computed before it
};

}  // namespace hone::detail
