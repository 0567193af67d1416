#include <cstdint>
#include <cstdlib>

#include "space/expr/expression.hpp"

namespace hone::detail {
namespace {

/// Empty if it fails.
std::string value_text(const Formula& formula, bool folds)
{
    static const Variables values{{"x", 7}, {"y", -2.5}, {"z", Value::List{3, "a", 2.0}}, {"i", 1}};
    static const Named<Array> arrays{{"a", Array::zeros({Scalar::f32}, {4})}};
    Scope scope;
    scope.set_device({.name = "device"});
    scope.set_array("a");
    for (const auto& [name, value] : values)
        folds ? scope.set_constant(name, value) : scope.set_slot(name);
    try {
        const Expression expression = formula.bind(scope);
        static_cast<void>(expression.canonical());
        return literal_of(expression.evaluate(values, arrays));
    } catch (const InputError&) {
        return "";
    }
}

}  // namespace
}  // namespace hone::detail

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    using namespace hone::detail;
    const std::string text(reinterpret_cast<const char*>(data), size);
    try {
        const Formula formula =
            Formula::parse(text, {.file = "fuzz", .line = 1, .column = 1, .line_text = text});
        static_cast<void>(formula.names());
        // Folding may spare work that passes a limit, but it never changes a value.
        const std::string folded = value_text(formula, true);
        const std::string unfolded = value_text(formula, false);
        if (!folded.empty() && !unfolded.empty() && folded != unfolded)
            std::abort();
    } catch (const hone::InputError&) {
        return 0;
    }
    return 0;
}
