#include "evaluate/worker/references.hpp"

#include <cstring>

#include <fmt/format.h>

namespace hone::detail {

const Array* References::find(const std::string& name) const
{
    const Array* given = workload_.expected.find(name);
    return given != nullptr ? given : computed_.find(name);
}

const AnswerForm& References::form_of(const Argument& output) const
{
    static const AnswerForm plain;
    const AnswerForm* form = workload_.forms.find(output.name);
    return form != nullptr ? *form : plain;
}

std::optional<std::uint64_t> References::count_of(const Argument& output) const
{
    const auto buffer = [&](const std::string& name) -> const Array& {
        return find(name) != nullptr ? *find(name) : workload_.inputs.at(name);
    };
    const std::optional<Deferred>& first = form_of(output).first;
    return first ? std::optional(count_of_first(*first, output, buffer)) : std::nullopt;
}

void References::compute(Slot& reference)
{
    reference.run_afresh(Poison::nan);
    for (const auto& operand : reference.operands()) {
        if (const auto fault = operand->find_overrun())
            throw InputError("the reference " + *fault);
        if (operand->is_result() && !workload_.expected.contains(operand->argument().name))
            computed_.set(operand->argument().name, operand->read());
    }
    // What `first` reads comes first, so that poison is not taken for a count.
    for (const bool is_counted : {false, true})
        for (const auto& operand : reference.operands())
            if (const AnswerForm& form = form_of(operand->argument());
                computed_.contains(operand->argument().name) && !form.is_ignored &&
                form.first.has_value() == is_counted)
                require_written(reference, *operand);
}

void References::require_written(Slot& reference, const DeviceOperand& operand) const
{
    const Argument& output = operand.argument();
    const Bytes& result = computed_.at(output.name).bytes;
    const std::optional<std::uint64_t> count = count_of(output);
    // One poison can be a true answer by chance, as a byte can; two cannot.
    const Bytes first = poison_pattern(output, Poison::nan), second = poison_pattern(output, Poison::high);
    std::optional<Array> again;
    for (const Field& field :
         output.fields.empty() ? Fields{{.type = {output.type.scalar}}} : output.fields) {
        const std::size_t size = size_bytes(field.type.scalar);
        const auto holds = [&](const Bytes& bytes, std::size_t offset, const Bytes& poison) {
            return bytes[offset] == poison[field.offset] &&
                   std::memcmp(&bytes[offset], &poison[field.offset], size) == 0;
        };
        for (std::size_t offset = field.offset; offset < result.size(); offset += first.size()) {
            if (!holds(result, offset, first) || !is_answer_byte(output, form_of(output).mask, count, offset))
                continue;
            if (!again) {
                reference.run_afresh(Poison::high);
                again = operand.read();
            }
            if (holds(again->bytes, offset, second))
                throw InputError(fmt::format("the reference does not write '{}{}{}' at index {}", output.name,
                                             field.name.empty() ? "" : ".", field.name,
                                             offset / output.element_bytes()));
        }
    }
}

void References::give_to(const Slot& slot) const
{
    for (const auto& operand : slot.operands()) {
        const Argument& argument = operand->argument();
        const Array* reference = find(argument.name);
        const Tolerance* tolerance = workload_.tolerances.find(argument.name);
        if (operand->is_result() && reference != nullptr && operand->expected() == nullptr &&
            !form_of(argument).is_ignored)
            operand->expect(*reference, tolerance != nullptr ? *tolerance : Tolerance{}, form_of(argument),
                            count_of(argument));
    }
}

}  // namespace hone::detail
