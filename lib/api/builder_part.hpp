#pragma once

#include <fmt/format.h>

#include "campaign/spec.hpp"
#include "hone/builder.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {

/// A part of the campaign, which the errors about its texts name in place of a file and a line.
class BuilderPart {
public:
    explicit BuilderPart(std::string name) : where{.file = std::move(name)} {}
    BuilderPart(std::string_view kind, std::string_view name)
        : BuilderPart(fmt::format("{} '{}'", kind, name))
    {
    }

    Location where;

    [[nodiscard]] Text of(const std::string& text) const { return snippet(where.file, text); }
    [[nodiscard]] Text of(const Expr& expression) const { return of(expression.text); }
    [[nodiscard]] Text of(const Value& value) const { return of(literal_of(value)); }

    template <class Item>
    [[nodiscard]] Term of(const std::vector<Item>& items) const
    {
        Term list(of(std::string()), {});
        for (const Item& item : items)
            list.items.emplace_back(of(item));
        return list;
    }

    template <class Content>
    [[nodiscard]] auto if_given(const Content& content) const
    {
        return content.empty() ? std::nullopt : std::optional(of(content));
    }

    template <class Number>
    [[nodiscard]] std::optional<Term> if_given(const std::optional<Number>& number) const
    {
        return number ? std::optional<Term>(of(Value(*number))) : std::nullopt;
    }

    template <class Content>
    void add(spec::Entries& entries, const std::string& name, const Content& content) const
    {
        spec::add(entries, {of(name), of(content)});
    }

    /// For a part that a campaign has once.
    void claim(spec::Entries& given, const std::string& key) const { add(given, key, key); }
};

/// A value, or one field of a buffer's structs.
[[nodiscard]] spec::Argument field_part(const BuilderPart& part, const FieldSpec& given,
                                        bool is_in_buffer = false);
[[nodiscard]] std::optional<spec::Fill> fill_part(const BuilderPart& part, const FillSpec& given);

/// `Given` is a KernelSpec or a CheckSpec.
template <class Given>
[[nodiscard]] spec::Function function_part(const BuilderPart& part, const Given& given)
{
    spec::Function function{.location = part.where,
                            .name = part.if_given(given.name),
                            .source = part.if_given(given.source.string()),
                            .code = part.if_given(given.code),
                            .args = part.if_given(given.args),
                            .options = part.if_given(given.options)};
    for (const FieldSpec& value : given.values) {
        if (std::ranges::count(given.args, value.name) == 0)
            fail_at(part.where, fmt::format("the value '{}' is not in args", value.name));
        spec::add(function.values, field_part(part, value));
    }
    return function;
}

/// `kind` names it in messages.
[[nodiscard]] spec::Step kernel_step(const KernelSpec& given, std::string_view kind);

}  // namespace hone::detail

struct hone::Steps::List {
    std::vector<detail::spec::Step> steps;
};
