#pragma once

#include <string>

#include "base/json_document.hpp"
#include "campaign/spec.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {

/// A campaign on its way from T1.
struct T1Translation {
    CampaignSpec result;
    std::vector<Parameter> parameters;

    /// Text whose errors name the file and the field `origin`.
    [[nodiscard]] Text at(const JsonField& origin, const std::string& text = {}) const;
    [[nodiscard]] Text expression(const JsonField& field) const;
};

/// Text as it is, and anything else as a literal: T1 files give both where an expression is expected.
[[nodiscard]] std::string t1_expression(const JsonField& field);

/// Errors point at the field.
[[nodiscard]] Formula t1_formula(const JsonField& field);

/// Adds the arguments, the kernel and the reference. Throws InputError if they cannot be used.
void translate_t1_kernel(const JsonField& specification, T1Translation& translation);

}  // namespace hone::detail
