#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/array.hpp"
#include "campaign/init/outline.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// Typedefs and structs can refer to themselves in a source that does not compile.
inline constexpr int max_alias_depth = 8;

/// What is known of a kernel: first from its text, and then from what the compiler says.
struct Sketch {
    Outline outline;
    KernelSignature kernel;
    std::vector<std::string>
        reached;  ///< the tokens of its body, and of the macros and functions that it uses
    std::set<std::string> others_macros;  ///< those that only the source's other kernels use
    bool is_virtual = false;

    std::map<std::string, std::uint64_t> type_bytes;  ///< of the types that are no scalar or vector
    bool may_take_constant = false;                   ///< in some configuration, if not in the default one
    Named<std::string> qualifiers;  ///< macros that stand before a type, with a text for each
    Configuration defaults;         ///< in place of guessed ones that do not build
    std::map<std::string, Value::List>
        unfit_values;                         ///< with which the other arguments or sizes would be wrong
    std::vector<std::string> required_local;  ///< expressions, in place of the attribute's text

    /// Through typedefs and macros.
    [[nodiscard]] std::string resolved(std::string type) const;
    [[nodiscard]] bool is_integer(const DeclaredArgument& argument) const;
    [[nodiscard]] bool is_size(const DeclaredArgument& argument) const;

    /// Of the launch, and of the buffers.
    [[nodiscard]] std::size_t dimensions() const;
    [[nodiscard]] std::size_t sides() const;
    /// The campaign's one variable.
    [[nodiscard]] std::string size_name() const;
    [[nodiscard]] int size() const;
};

[[nodiscard]] bool has_any_part(const std::string& name, std::initializer_list<std::string_view> parts);
[[nodiscard]] bool names_a_size(const std::string& name);

/// With quotes, if YAML needs them.
[[nodiscard]] std::string yaml_text(const std::string& text);

}  // namespace hone::detail
