#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/c_text.hpp"
#include "campaign/source/include_macros.hpp"
#include "campaign/source/source_file.hpp"
#include "campaign/spec.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// The `source` files or the `code` of a kernel or a host function, and where its #include lines may look.
struct SourceRequest {
    std::vector<Term> parts;
    bool is_inline = false;
    std::filesystem::path folder;        ///< the campaign's
    const SourceFiles* files = nullptr;  ///< unless null, in place of the disk
    std::vector<std::string> include_folders;
    bool has_system_headers = false;  ///< what is not found is left to the compiler
    /// Where the compiler would look for what is left to it, and the files that options make it read first.
    std::vector<std::string> compiler_folders;
    std::vector<std::string> forced_files;
    IncludeMacros::Given given_macros;
};

[[nodiscard]] SourceRequest read_source_request(const spec::Function& function, std::string_view what,
                                                const std::filesystem::path& folder);

/// Code that needs no file.
struct Source {
    std::shared_ptr<const std::string> text;
    std::string digest;  ///< leaves out file names and line numbers
    Mentions mentions;
    /// An `#include` of a macro holds every file that it can name, and these macros' selectors pick one.
    Named<MacroTexts> selected;
    bool has_macro_includes = false;
    /// A digest of each such file, and under an empty name, of the rest. None depends on which others there
    /// are.
    Named<std::string> pieces;
    SourceFiles files;  ///< all that were read or looked for and found; they give the same source again
};

/// A file that was only looked for has no text, and does not replace one that has.
void add_files(SourceFiles& files, const SourceFiles& more);

/// Puts each included file in place of its #include, with #line directives that name the user's files.
[[nodiscard]] Source expand_source(const SourceRequest& request, const std::vector<Parameter>& parameters);

}  // namespace hone::detail
