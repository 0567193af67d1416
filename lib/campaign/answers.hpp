#pragma once

#include "campaign/arguments.hpp"

// The keys of `verify` that say what counts of an output, and at which other sizes.

namespace hone::detail {

struct AnswerDefinition {
    bool is_unordered = false;
    std::optional<Deferred> first;
    std::string canonical_first;
    std::optional<Fill> mask;  ///< its expression

    [[nodiscard]] std::string canonical() const;
};

/// By output, for those that any key names. Marks the outputs that are ignored.
[[nodiscard]] Named<AnswerDefinition> read_answers(const spec::Verify& verify, ArgumentTable& arguments,
                                                   Context& context);

[[nodiscard]] std::vector<spec::Placed<Variables>> read_other_sizes(const spec::Verify& verify,
                                                                    Context& context);

/// For a `verify` with a check, which compares nothing: fails on the keys that would need that.
void refuse_comparisons(const spec::Verify& verify, Context& context);

/// `fill`, with 0 in place of its expression's value wherever the mask is false.
[[nodiscard]] Fill masked(Fill fill, const Fill& mask);

}  // namespace hone::detail
