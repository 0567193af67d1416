#pragma once

#include <filesystem>
#include <string>

#include "base/json_document.hpp"
#include "campaign/t1/t1.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {

/// A campaign on its way from T1 to YAML.
struct T1Translation {
    CampaignText result;
    std::filesystem::path folder;
    std::vector<Parameter> parameters;

    void add(const JsonField& origin, std::string_view line);
};

/// Text as it is, and anything else as a literal: T1 files give both where an expression is expected.
[[nodiscard]] std::string t1_expression(const JsonField& field);

/// Errors point at the field.
[[nodiscard]] Formula t1_formula(const JsonField& field);

/// Adds the arguments, the kernel and the reference. Throws InputError if they cannot be used.
void translate_t1_kernel(const JsonField& specification, T1Translation& translation);

}  // namespace hone::detail
