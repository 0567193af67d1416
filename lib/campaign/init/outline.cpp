#include "campaign/init/outline.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/data_type.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

using Words = std::vector<std::string>;

bool is_among(const std::string& word, std::string_view spaced_words)
{
    return contains(spaced_words, " " + word + " ");
}

bool is_builtin_type(const std::string& word)
{
    return parse_opencl_type(word) || word.ends_with("_t") || word.starts_with("atomic_") ||
           is_among(word, " void bool signed cl_mem_fence_flags ");
}

bool is_qualifier(const std::string& word)
{
    return is_among(word.starts_with("__") ? word.substr(2) : word,
                    " const volatile restrict restrict__ global local constant private generic static inline "
                    "extern typedef kernel read_only write_only read_write register ");
}

bool is_builtin_name(const std::string& word)
{
    constexpr std::array starts{
        "__",  "CLK_",  "CL_",           "cl_",           "M_",     "FLT_", "DBL_", "HALF_",
        "FP_", "HUGE_", "memory_order_", "memory_scope_", "ATOMIC_"};
    const bool is_limit = word.ends_with("_MAX") || word.ends_with("_MIN") || word.ends_with("_BIT");
    return std::ranges::any_of(starts, [&](const char* start) { return word.starts_with(start); }) ||
           (is_limit &&
            is_among(word.substr(0, word.size() - 4), " CHAR SCHAR UCHAR SHRT USHRT INT UINT LONG ULONG ")) ||
           is_builtin_type(word) || is_qualifier(word) ||
           is_among(word,
                    " if else for while do switch case default break continue return goto sizeof struct "
                    "union enum true false NULL NAN INFINITY MAXFLOAT defined asm X87_VOLATILE ");
}

class OutlineReader {
public:
    explicit OutlineReader(std::string_view source) : tokens_(code_tokens(source))
    {
        outline_.kernels = find_kernels(source);
        read_directives(source);
        drop_attributes();
        read_types();
        read_declarations(tokens_);
        note_uses(tokens_, true);
    }

    Outline finish()
    {
        std::erase_if(outline_.open_macros, [&](const OpenMacro& macro) {
            return declared_.contains(macro.name) || is_builtin_name(macro.name);
        });
        for (OpenMacro& macro : outline_.open_macros) {
            macro.fallback = fallbacks_[macro.name];
            macro.is_type = types_.contains(macro.name);
        }
        return std::move(outline_);
    }

private:
    void read_directives(std::string_view source)
    {
        std::string tested;
        for (const CLine& line : split_c_lines(source)) {
            outline_.mentions.add(line.code);
            const Words words = tokens_outside_quotes(line.operand);
            if (line.directive == "define" && !words.empty())
                read_define(line, words, words[0] == tested);
            else if (line.directive == "if" || line.directive == "elif")
                note_uses(words, false);
            else if (line.directive == "pragma" && words.size() > 1 && words[0] == "unroll")
                note_uses({words.begin() + 1, words.end()}, true);

            if (line.directive == "ifndef")
                tested = line.operand;
            else if (line.directive == "if" && words.size() > 2 && words[0] == "!" && words[1] == "defined")
                tested = words[std::min<std::size_t>(words[2] == "(" ? 3 : 2, words.size() - 1)];
            else if (!line.directive.empty())
                tested.clear();
        }
    }

    void read_define(const CLine& line, const Words& words, bool is_fallback)
    {
        const std::string& name = words[0];
        const std::string_view text = std::string_view(line.operand).substr(name.size());
        std::size_t at = 1;
        Words formals;
        if (text.starts_with('('))
            formals = take_bracketed(words, at, "")[0];
        Words body(words.begin() + static_cast<std::ptrdiff_t>(at), words.end());
        if (is_fallback && at == 1 && is_simple_value(trim(text))) {
            fallbacks_[name] = trim(text);
            if (is_builtin_type(body[0]))
                types_.insert(name);
            return;
        }
        declared_.insert(name);
        if (at == 1)
            outline_.aliases.emplace(name, body);
        if (!body.empty() && at == 1 && is_builtin_type(body.back()))
            types_.insert(name);
        // A formal stands for a name that is declared elsewhere.
        for (std::string& word : body)
            if (is_identifier(word) && std::ranges::count(formals, word) > 0)
                word = "__formal";
        read_declarations(body);
        if (!contains(text, "##"))
            note_uses(body, true);
    }

    static bool is_simple_value(std::string_view text)
    {
        return !text.empty() && (parse_opencl_type(text) ||
                                 text.find_first_not_of("0123456789.-efFuU") == std::string_view::npos);
    }

    void drop_attributes()
    {
        Words kept;
        for (std::size_t at = 0; at < tokens_.size();) {
            if (tokens_[at] != "__attribute__") {
                kept.push_back(tokens_[at++]);
                continue;
            }
            const Words inner = take_bracketed(tokens_, ++at, "")[0];
            const auto open = std::find(inner.begin() + (inner.empty() ? 0 : 1), inner.end(), "(");
            note_uses({open, inner.end()}, true);
        }
        tokens_ = std::move(kept);
    }

    /// Reads the braces of a struct, union or enum at `at`, and moves past them.
    std::vector<DeclaredArgument> read_members(std::size_t& at, bool is_enum)
    {
        std::vector<DeclaredArgument> fields;
        for (const Words& member : take_bracketed(tokens_, at, is_enum ? "," : ";")) {
            if (is_enum && !member.empty())
                declared_.insert(member[0]);
            const std::size_t first = fields.size();
            for (auto start = member.begin(); !is_enum && start != member.end();) {
                const auto end = std::find(start, member.end(), ",");
                fields.push_back(read_declaration({start, end}));
                fields.back().type = fields[first].type;
                start = end == member.end() ? end : end + 1;
            }
        }
        return fields;
    }

    void read_types()
    {
        for (std::size_t i = 0; i + 2 < tokens_.size(); ++i) {
            if (is_among(tokens_[i], " struct union enum "))
                read_tagged_type(i);
            if (tokens_[i] == "typedef" && !is_among(tokens_[i + 1], " struct union enum ")) {
                const auto first = tokens_.begin() + static_cast<std::ptrdiff_t>(i + 1);
                const DeclaredArgument alias =
                    read_declaration({first, std::find(first, tokens_.end(), ";")});
                outline_.aliases.emplace(alias.name, split(alias.type, ' '));
                types_.insert({alias.name, alias.type});
                declared_.insert(alias.name);
            }
            // Only a type can stand before a name, or between a qualifier and a star.
            const bool follows_qualifier = i > 0 && is_qualifier(tokens_[i - 1]);
            if (is_identifier(tokens_[i]) && !is_builtin_name(tokens_[i]) &&
                !declared_.contains(tokens_[i]) &&
                (is_identifier(tokens_[i + 1]) || (follows_qualifier && tokens_[i + 1] == "*")))
                types_.insert(tokens_[i]);
        }
    }

    void read_tagged_type(std::size_t start)
    {
        const bool has_tag = is_identifier(tokens_[start + 1]);
        std::size_t at = start + (has_tag ? 2 : 1);
        Words names;
        if (has_tag) {
            names.push_back(tokens_[start] + " " + tokens_[start + 1]);
            declared_.insert(tokens_[start + 1]);
            types_.insert(tokens_[start + 1]);
        }
        std::vector<DeclaredArgument> fields;
        if (tokens_[at] == "{")
            fields = read_members(at, tokens_[start] == "enum");
        else if (has_tag && outline_.structs.contains(names[0]))
            fields = outline_.structs[names[0]];
        if (start > 0 && tokens_[start - 1] == "typedef" && at < tokens_.size()) {
            names.push_back(tokens_[at]);
            types_.insert(tokens_[at]);
        }
        if (at < tokens_.size())
            declared_.insert(tokens_[at]);
        for (const std::string& name : names)
            if (!fields.empty())
                outline_.structs.emplace(name, fields);
    }

    [[nodiscard]] bool is_type(const std::string& word) const
    {
        return is_builtin_type(word) || types_.contains(word) || word == "__formal";
    }

    /// A name is declared where it follows a type, or a comma in the list that a type began.
    void read_declarations(const Words& words)
    {
        std::vector<bool> is_declaring{false};  // for each open bracket
        bool expects_name = false;
        for (std::size_t i = 0; i < words.size(); ++i) {
            const std::string& word = words[i];
            if (is_qualifier(word) || (word == "*" && (i == 0 || words[i - 1] != "__formal")))
                continue;
            const bool is_label = i > 0 && words[i - 1] == "goto";
            if (is_identifier(word) && !is_type(word) && (expects_name || is_label)) {
                declared_.insert(word);
                is_declaring.back() = !is_label;
            }
            expects_name = is_type(word) || (word == "," && is_declaring.back());
            if (contains("([{", word))
                is_declaring.push_back(false);
            else if (contains(")]}", word) && is_declaring.size() > 1)
                is_declaring.pop_back();
            else if (word == ";")
                is_declaring.back() = false;
        }
    }

    void note_uses(const Words& words, bool is_code)
    {
        const auto at = [&](std::size_t index) { return index < words.size() ? words[index] : ""; };
        for (std::size_t i = 0; i < words.size(); ++i) {
            const bool is_member = at(i - 1) == "." || (at(i - 1) == ">" && at(i - 2) == "-");
            const bool is_only_tested = at(i - 1) == "defined" || at(i - 2) == "defined";
            if (!is_identifier(words[i]) || at(i + 1) == "(" || is_member || is_only_tested)
                continue;
            auto macro = std::ranges::find(outline_.open_macros, words[i], &OpenMacro::name);
            if (macro == outline_.open_macros.end())
                macro = outline_.open_macros.insert(macro, {.name = words[i]});
            (is_code ? macro->is_in_code : macro->is_tested) = true;

            const std::string other = at(i + 3);
            std::int64_t number = 0;
            if (!is_code && (at(i + 1) == "=" || at(i + 1) == "!") && at(i + 2) == "=" &&
                std::from_chars(other.data(), other.data() + other.size(), number).ec == std::errc{})
                macro->compared_with.insert(number);
        }
    }

    Words tokens_;
    Outline outline_;
    std::set<std::string> declared_;
    std::set<std::string> types_;
    std::map<std::string, std::string> fallbacks_;
};

}  // namespace

Outline outline_of(std::string_view source)
{
    return OutlineReader(source).finish();
}

}  // namespace hone::detail
