#include "api/builder_part.hpp"

namespace hone::detail {

spec::Argument field_part(const BuilderPart& part, const FieldSpec& given, bool is_in_buffer)
{
    spec::Argument field{.name = part.of(given.name),
                         .location = part.where,
                         .type = part.of(given.type),
                         .shape = part.if_given(given.shape)};
    if (given.type != "struct") {
        if (!given.fields.empty())
            fail_at(part.where,
                    fmt::format("the field '{}' has fields, so its type must be struct", given.name));
        if (is_in_buffer)
            field.fill = fill_part(part, given.fill);
        else
            field.value = part.of(given.value);
        return field;
    }
    if (field.shape)
        fail_at(part.where, fmt::format("the field '{}' is a struct, so it has no shape", given.name));
    field.is_packed = given.packed;
    for (FieldSpec inner : given.fields) {
        if (inner.name.empty())
            inner.name = std::to_string(field.fields.size());
        spec::add(field.fields, field_part(part, inner, is_in_buffer));
    }
    return field;
}

std::optional<spec::Fill> fill_part(const BuilderPart& part, const FillSpec& given)
{
    const auto& [kind, operands] = given;
    if (!operands.empty())
        return spec::Fill{part.of(kind),
                          operands.size() == 1 ? Term(part.of(operands[0])) : part.of(operands), part.where};
    return kind.empty() ? std::nullopt
                        : std::optional(spec::Fill{.operands = part.of(kind), .location = part.where});
}

spec::Step kernel_step(const KernelSpec& given, std::string_view kind)
{
    const BuilderPart part(kind, given.name);
    spec::Kernel kernel{function_part(part, given)};
    kernel.global = part.if_given(given.global);
    if (!given.groups.empty())
        kernel.groups = {part.of(given.groups), part.where};
    kernel.local = part.if_given(given.local);
    kernel.offset = part.if_given(given.offset);
    kernel.is_virtual = {given.is_virtual, part.where};
    kernel.language = part.if_given(given.language);
    kernel.compiler = part.if_given(given.compiler);
    kernel.returns_time = {given.returns_time, part.where};
    for (const auto& [macro, value] : given.defines)
        part.add(kernel.defines, macro, value);

    const auto& [groups, sides, items] = given.limits;
    spec::Entries limits;
    if (!groups.empty())
        part.add(limits, "max_groups", std::vector<Expr>(groups.begin(), groups.end()));
    if (!sides.empty())
        part.add(limits, "max_work_item_sizes", std::vector<Expr>(sides.begin(), sides.end()));
    if (items)
        part.add(limits, "max_work_group_size", Value(*items));
    if (!limits.empty())
        kernel.limits = {limits, part.where};
    return {kernel, part.if_given(given.when), given.timed, part.where};
}

}  // namespace hone::detail
