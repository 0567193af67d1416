#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/t1/translation.hpp"

namespace hone::detail {
namespace {

constexpr std::array<std::string_view, 3> axis_names{"X", "Y", "Z"};

std::string quoted_expression(const JsonField& field)
{
    return in_quotes(t1_expression(field));
}

/// In T1, int8 is a scalar and float16 a vector.
DataType t1_type(const JsonField& field)
{
    if (field.text() == "bool" || field.text() == "custom")
        return {Scalar::u8};
    const auto type = field.text() == "float16" ? parse_opencl_type("float16") : parse_type(field.text());
    if (!type)
        field.fail(fmt::format("unknown type '{}'", field.text()));
    return *type;
}

/// A name that means the same to a campaign.
std::string campaign_type_name(DataType type)
{
    return parse_type(type.name()) == type ? type.name() : "float32x16";
}

class KernelTranslator {
public:
    KernelTranslator(const JsonField& specification, T1Translation& translation)
        : kernel_(specification), out_(translation), problem_size_(kernel_.find("ProblemSize")),
          references_(kernel_.items_of("ReferenceArguments"))
    {
    }

    void translate()
    {
        if (const JsonField language = kernel_.at("Language"); to_lower(language.text()) != "opencl")
            language.fail(fmt::format("Hone runs OpenCL kernels, and this one is {}", language.text()));
        const std::string source = find_source();
        translate_problem_size();

        out_.add(kernel_, "arguments:");
        for (const JsonField& argument : kernel_.items_of("Arguments"))
            translate_argument(argument);

        out_.add(kernel_, "kernels:");
        out_.add(kernel_.at("KernelFile"), "  - source: " + in_quotes(source));
        out_.add(kernel_.at("KernelName"), "    name: " + in_quotes(kernel_.at("KernelName").text()));
        out_.add(kernel_.find("Arguments").value_or(kernel_),
                 fmt::format("    args: [{}]", join(names_, ", ")));
        translate_options();
        translate_geometry();
        translate_references();
    }

private:
    /// Kernel Tuner's benchmarks keep their kernels a folder up, and KTT looks in the working folder.
    [[nodiscard]] std::string find_source() const
    {
        const JsonField file = kernel_.at("KernelFile");
        std::error_code ignored;
        for (const std::filesystem::path& candidate :
             {std::filesystem::path(file.text()), std::filesystem::path("..") / file.text(),
              std::filesystem::absolute(file.text(), ignored)})
            if (std::filesystem::is_regular_file(out_.folder / candidate, ignored))
                return candidate.string();
        file.fail(fmt::format("there is no file {}", (out_.folder / file.text()).string()));
    }

    [[nodiscard]] std::vector<JsonField> problem_sides() const
    {
        return problem_size_->is<JsonItem::List>() ? problem_size_->items() : std::vector{*problem_size_};
    }

    void translate_problem_size()
    {
        if (!problem_size_)
            return;
        std::vector<std::string> sides;
        for (const JsonField& side : problem_sides())
            sides.push_back(t1_expression(side));
        if (sides.empty() || sides.size() > 3)
            problem_size_->fail("expected 1, 2 or 3 sizes");
        const std::string text =
            problem_size_->is<JsonItem::List>() ? "[" + join(sides, ", ") + "]" : sides[0];
        const Formula formula = Formula::parse(text, {.file = problem_size_->path()});
        const bool is_fixed = formula.names().empty();
        if (is_fixed)
            whole_lists_.set_constant("ProblemSize", formula.bind({}).evaluate());
        out_.add(*problem_size_,
                 fmt::format("{}: {{ProblemSize: {}}}", is_fixed ? "variables" : "derived", in_quotes(text)));
        for (const Parameter& parameter : out_.parameters)
            whole_lists_.set_constant(parameter.name, parameter.values);
    }

    /// In Kernel Tuner's sizes a parameter stands for all its values, as in max(filter_width). Any other
    /// expression is left to the campaign.
    [[nodiscard]] std::string size_of(const JsonField& size) const
    {
        const Formula formula = t1_formula(size);
        try {
            const Value value = formula.bind(whole_lists_).evaluate();
            return Value(Value(std::trunc(value.as_float())).as_int()).to_string();
        } catch (const InputError&) {
            return formula.text();
        }
    }

    [[nodiscard]] const JsonField* reference_for(const JsonField& argument) const
    {
        const auto found =
            std::find_if(references_.begin(), references_.end(), [&](const JsonField& reference) {
                return reference.at("TargetName").text() == argument.text_or("Name", "");
            });
        return found != references_.end() ? &*found : nullptr;
    }

    std::string name_argument(const JsonField& argument)
    {
        std::string name = argument.text_or("Name", "");
        if (!is_identifier(name) || name == "i")
            name = fmt::format("argument_{}", names_.size());
        while (std::find(names_.begin(), names_.end(), in_quotes(name)) != names_.end())
            name += "_";
        names_.push_back(in_quotes(name));
        if (const JsonField* reference = reference_for(argument))
            checked_.emplace_back(names_.back(), reference);
        return names_.back();
    }

    void translate_argument(const JsonField& argument)
    {
        const DataType type = t1_type(argument.at("Type"));
        const JsonField memory = argument.at("MemoryType");
        const bool is_custom = argument.at("Type").text() == "custom";
        out_.add(argument, fmt::format("  {}:", name_argument(argument)));
        out_.add(argument.at("Type"), "    type: " + campaign_type_name(type));
        if (memory.text() == "Scalar") {
            if (is_custom)
                argument.at("Type").fail("a custom type cannot be passed by value");
            out_.add(argument.at("FillValue"), "    value: " + quoted_expression(argument.at("FillValue")));
            return;
        }
        if (memory.text() != "Vector" && memory.text() != "Local")
            memory.fail(fmt::format("expected Scalar, Vector or Local, not '{}'", memory.text()));
        const JsonField size = argument.at("Size");
        out_.add(size, fmt::format("    shape: [{}{}]", in_quotes(size_of(size)),
                                   is_custom ? ", " + quoted_expression(argument.at("TypeSize")) : ""));
        if (memory.text() == "Local") {
            out_.add(memory, "    space: local");
            return;
        }
        const std::string_view role = role_of(argument);
        out_.add(argument.find("AccessType").value_or(argument), fmt::format("    role: {}", role));
        if (role == "input" && argument.text_or("MemType", "") == "Constant")
            out_.add(argument.at("MemType"), "    space: constant");
        if (role != "output")
            translate_fill(argument, type);
    }

    /// A T1 kernel may rely on the fill of a buffer that it only writes, so such a buffer is an inout.
    [[nodiscard]] std::string_view role_of(const JsonField& argument) const
    {
        const std::string access = argument.text_or("AccessType", "ReadWrite");
        if (access != "ReadOnly" && access != "WriteOnly" && access != "ReadWrite")
            argument.at("AccessType")
                .fail(fmt::format("expected ReadOnly, WriteOnly or ReadWrite, not '{}'", access));
        if (reference_for(argument) == nullptr) {
            if (access == "ReadOnly")
                return "input";
            // A reference covers every output, and only an input can hold varied data without being one.
            if (!references_.empty())
                return access == "WriteOnly" || fill_type(argument) == "Constant" ? "scratch" : "input";
        }
        return access == "WriteOnly" && !argument.find("FillType") && !argument.find("FillValue") ? "output"
                                                                                                  : "inout";
    }

    [[nodiscard]] static std::string fill_type(const JsonField& field)
    {
        return field.text_or("FillType", "Constant");
    }

    void translate_fill(const JsonField& argument, DataType type)
    {
        const std::string kind = fill_type(argument);
        const auto add = [&](std::string_view origin, const std::string& fill) {
            out_.add(argument.find(origin).value_or(argument), "    fill: {" + fill + "}");
        };
        const auto value = argument.find("FillValue");
        if (kind == "Constant")
            add("FillValue", "constant: " + (value ? quoted_expression(*value) : "0"));
        else if (role_of(argument) == "scratch")
            return;
        else if (kind == "Random" && !is_float(type.scalar))
            add("FillValue",
                fmt::format("integers: [0, {}]", std::floor(argument.number_or("FillValue", 1)) + 1));
        else if (kind == "Random")
            add("FillValue", problem_size_
                                 ? "normal: [0, 1]"
                                 : fmt::format("uniform: [0, {}]", argument.number_or("FillValue", 1)));
        else if (kind == "Generator")
            add("DataSource", "expression: " + quoted_expression(argument.at("DataSource")));
        else if (kind == "BinaryRaw")
            add("DataSource", "file: " + in_quotes(argument.at("DataSource").text()));
        else
            argument.at("FillType")
                .fail(fmt::format("expected Constant, Random, Generator or BinaryRaw, not '{}'", kind));
    }

    void translate_options()
    {
        const std::vector<JsonField> options = kernel_.items_of("CompilerOptions");
        if (!options.empty())
            out_.add(kernel_.at("CompilerOptions"), "    options:");
        for (const JsonField& option : options) {
            std::string text;
            for (const char letter : option.text())
                text.append(letter == '{' || letter == '}' ? 2 : 1, letter);
            out_.add(option, "      - " + in_quotes(text));
        }
    }

    struct Axis {
        std::string size = "1";
        std::string local = "1";
        JsonField size_origin;
        JsonField local_origin;
    };

    [[nodiscard]] Axis read_axis(std::size_t index) const
    {
        const auto side_of = [&](std::string_view name) {
            const JsonField sides = kernel_.at(name);
            return index == 0 ? sides.at("X") : sides.find(axis_names.at(index));
        };
        Axis axis{.size_origin = kernel_, .local_origin = kernel_};
        if (const auto local = side_of("LocalSize")) {
            axis.local = t1_formula(*local).text();
            axis.local_origin = *local;
        }
        if (!problem_size_) {
            if (const auto global = side_of("GlobalSize")) {
                axis.size = t1_formula(*global).text();
                axis.size_origin = *global;
            }
        } else if (index < problem_sides().size()) {
            const std::string name = fmt::format("GridDiv{}", axis_names.at(index));
            std::vector<std::string> divisors;
            for (const JsonField& divisor : kernel_.items_of(name))
                divisors.push_back("(" + t1_formula(divisor).text() + ")");
            const std::string side =
                problem_size_->is<JsonItem::List>() ? fmt::format("ProblemSize[{}]", index) : "ProblemSize";
            axis.size =
                fmt::format("ceil_div({}, {})", side, divisors.empty() ? axis.local : join(divisors, " * "));
            axis.size_origin = kernel_.find(name).value_or(axis.local_origin);
        }
        return axis;
    }

    void translate_geometry()
    {
        std::vector<Axis> axes{read_axis(0), read_axis(1), read_axis(2)};
        const std::string counted = kernel_.text_or("GlobalSizeType", "OpenCL");
        if (counted != "OpenCL" && counted != "CUDA" && counted != "Vulkan")
            kernel_.at("GlobalSizeType")
                .fail(fmt::format("expected OpenCL, CUDA or Vulkan, not '{}'", counted));
        const std::vector<Axis> all_axes = axes;
        while (axes.size() > 1 && axes.back().size == "1" && axes.back().local == "1")
            axes.pop_back();
        out_.add(kernel_.at("LocalSize"), "    local:");
        for (const Axis& axis : axes)
            out_.add(axis.local_origin, "      - " + in_quotes(axis.local));
        out_.add(axes[0].size_origin, problem_size_ || counted != "OpenCL" ? "    groups:" : "    global:");
        for (const Axis& axis : axes)
            out_.add(axis.size_origin, "      - " + in_quotes(axis.size));
        if (problem_size_)
            add_kernel_tuner_defines(all_axes);
    }

    /// Kernels written for Kernel Tuner expect these even where they are not parameters.
    void add_kernel_tuner_defines(const std::vector<Axis>& axes)
    {
        const auto define = [&](const JsonField& origin, const std::string& name, const std::string& value) {
            if (std::ranges::find(out_.parameters, name, &Parameter::name) == out_.parameters.end())
                out_.add(origin, fmt::format("      {}: {}", name, in_quotes(value)));
        };
        out_.add(kernel_, "    defines:");
        define(kernel_, "kernel_tuner", "1");
        for (std::size_t index = 0; index < axes.size(); ++index) {
            const std::string letter = to_lower(axis_names.at(index));
            define(axes[index].local_origin, "block_size_" + letter, axes[index].local);
            define(axes[index].size_origin, "grid_size_" + letter, axes[index].size);
        }
    }

    void translate_references()
    {
        if (references_.empty())
            return;
        for (const JsonField& reference : references_)
            if (std::ranges::none_of(checked_, [&](const auto& entry) { return entry.second == &reference; }))
                reference.at("TargetName").fail("no argument has this name, or it has a reference already");
        const JsonField section = kernel_.at("ReferenceArguments");
        out_.add(section, "verify:");
        out_.add(section, "  expected:");
        for (const auto& [name, reference] : checked_)
            translate_expected(name, *reference);
        for (const std::string_view key : {"atol", "rtol"}) {
            bool is_first = true;
            for (const auto& [name, reference] : checked_) {
                const auto threshold = reference->find("ValidationThreshold");
                if (!threshold || tolerance_key(*reference) != key)
                    continue;
                if (std::exchange(is_first, false))
                    out_.add(*threshold, fmt::format("  {}:", key));
                out_.add(*threshold, fmt::format("    {}: {}", name, threshold->number()));
            }
        }
    }

    void translate_expected(const std::string& name, const JsonField& reference)
    {
        const std::string kind = fill_type(reference);
        if (kind != "Constant" && kind != "Generator" && kind != "BinaryRaw")
            reference.at("FillType")
                .fail(fmt::format("expected Constant, Generator or BinaryRaw, not '{}'", kind));
        const JsonField source = reference.at(kind == "Constant" ? "FillValue" : "DataSource");
        const std::string value =
            kind == "BinaryRaw" ? "{file: " + in_quotes(source.text()) + "}" : quoted_expression(source);
        out_.add(source, fmt::format("    {}: {}", name, value));
    }

    [[nodiscard]] static std::string_view tolerance_key(const JsonField& reference)
    {
        const std::string method = reference.text_or("ValidationMethod", "SideBySideComparison");
        if (method == "SideBySideRelativeComparison")
            return "rtol";
        if (method != "SideBySideComparison" && method != "AbsoluteDifference")
            reference.at("ValidationMethod").fail(fmt::format("unknown method '{}'", method));
        return "atol";
    }

    const JsonField& kernel_;
    T1Translation& out_;
    std::optional<JsonField> problem_size_;  ///< its presence marks Kernel Tuner's dialect
    std::vector<JsonField> references_;
    Scope whole_lists_;
    std::vector<std::string> names_;  ///< quoted
    std::vector<std::pair<std::string, const JsonField*>> checked_;
};

}  // namespace

void translate_t1_kernel(const JsonField& specification, T1Translation& translation)
{
    KernelTranslator(specification, translation).translate();
}

}  // namespace hone::detail
