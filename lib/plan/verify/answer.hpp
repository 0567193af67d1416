#pragma once

#include <functional>
#include <optional>

#include "plan/verify/compare.hpp"
#include "plan/workload.hpp"

namespace hone::detail {

/// What an output must hold, where comparing its bytes in order would not tell: it holds structs, only a part
/// of it counts, or its elements may come in any order.
class Answer {
public:
    /// `count` is the value of the form's `first`.
    Answer(Argument output, const Array& expected, const Tolerance& tolerance, const AnswerForm& form,
           std::optional<std::uint64_t> count);

    /// `before` is what the output held before the run, or a pattern that was repeated. With `is_poison`,
    /// finding that again means that nothing was written.
    [[nodiscard]] OutputComparison compare(std::span<const std::byte> found,
                                           std::span<const std::byte> before, bool is_poison) const;

    /// As `find_doubt` says it.
    [[nodiscard]] std::optional<std::string> find_doubt() const;

private:
    /// One field of each element, or the whole of each.
    struct Column {
        Field field;
        Array expected;
        Acceptance acceptance;
    };

    [[nodiscard]] std::vector<Array> columns_of(Array whole) const;
    [[nodiscard]] std::optional<std::string> find_stray_write(std::span<const std::byte> found,
                                                              std::span<const std::byte> before) const;

    Argument output_;
    Bytes mask_;
    bool keeps_rest_;
    bool is_unordered_;
    bool has_tolerance_;
    std::optional<std::uint64_t> count_;
    std::vector<Column> columns_;
};

/// Whether the byte at this offset of an output belongs to its answer, and is no padding.
[[nodiscard]] bool is_answer_byte(const Argument& output, const Bytes& mask,
                                  std::optional<std::uint64_t> count, std::size_t offset);

/// The value of a form's `first`. Throws InputError unless the output has so many elements.
[[nodiscard]] std::uint64_t count_of_first(const Deferred& first, const Argument& output,
                                           const std::function<const Array&(const std::string&)>& buffer);

}  // namespace hone::detail
