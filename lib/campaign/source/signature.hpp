#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

/// What a kernel's declaration says about one argument.
struct DeclaredArgument {
    std::string name;
    std::string type;   ///< without qualifiers: "float4", "unsigned int", "image2d_t", "struct shape"
    std::string space;  ///< "global", "constant", "local", or nothing
    bool is_pointer = false;
    bool is_const = false;
    bool is_write_only = false;
    std::string count;  ///< of an array inside a struct
};

struct KernelSignature {
    std::string name;
    std::vector<DeclaredArgument> arguments;
    std::vector<std::string> body;                 ///< its tokens
    std::vector<std::string> required_local_size;  ///< from reqd_work_group_size
};

/// The kernels that a source defines, in every branch of its #ifs. Macros are not expanded.
[[nodiscard]] std::vector<KernelSignature> find_kernels(std::string_view source);

/// Those of a kernel's body, and then of each macro and function that it uses, however indirectly.
[[nodiscard]] std::vector<std::string> reached_tokens(const KernelSignature& kernel, std::string_view source);

/// Reads one declaration, such as `global const float* restrict x`, from its tokens.
[[nodiscard]] DeclaredArgument read_declaration(const std::vector<std::string>& tokens);

/// Without strings and characters.
[[nodiscard]] std::vector<std::string> tokens_outside_quotes(std::string_view code);

/// The tokens of all lines but the preprocessor's.
[[nodiscard]] std::vector<std::string> code_tokens(std::string_view source);

/// The parts between the bracket at `at` and its partner, split at each `separator` that is in no deeper
/// bracket. Moves `at` past the partner.
[[nodiscard]] std::vector<std::vector<std::string>>
take_bracketed(const std::vector<std::string>& tokens, std::size_t& at, std::string_view separator);

}  // namespace hone::detail
