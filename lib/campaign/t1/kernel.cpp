#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/by_value.hpp"
#include "campaign/t1/translation.hpp"

namespace hone::detail {
namespace {

constexpr std::array<std::string_view, 3> axis_names{"X", "Y", "Z"};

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

class KernelTranslator {
public:
    KernelTranslator(const JsonField& specification, T1Translation& translation)
        : kernel_(specification), out_(translation), problem_size_(kernel_.find("ProblemSize")),
          references_(kernel_.items_of("ReferenceArguments"))
    {
    }

    void translate()
    {
        const JsonField language = kernel_.at("Language");
        if (to_lower(language.text()) == "cuda")
            launch_.language = out_.at(language, "cuda");
        else if (to_lower(language.text()) != "opencl")
            language.fail(
                fmt::format("Hone runs OpenCL and CUDA kernels, and this one is {}", language.text()));
        const std::string source = find_source();
        translate_problem_size();

        Term names(out_.at(kernel_.find("Arguments").value_or(kernel_)), {});
        for (const JsonField& argument : kernel_.items_of("Arguments")) {
            out_.result.arguments.push_back(translate_argument(argument));
            names.items.emplace_back(out_.result.arguments.back().name);
        }

        launch_.location = out_.at(kernel_).location();
        launch_.source = out_.at(kernel_.at("KernelFile"), source);
        launch_.name = out_.at(kernel_.at("KernelName"), kernel_.at("KernelName").text());
        launch_.args = std::move(names);
        translate_options();
        translate_geometry();
        translate_references();
        out_.result.kernels.push_back({launch_});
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
            if (std::filesystem::is_regular_file(out_.result.folder / candidate, ignored))
                return candidate.string();
        file.fail(fmt::format("there is no file {}", (out_.result.folder / file.text()).string()));
    }

    [[nodiscard]] std::vector<JsonField> problem_sides() const
    {
        return problem_size_->is<JsonItem::List>() ? problem_size_->items() : std::vector{*problem_size_};
    }

    void translate_problem_size()
    {
        if (!problem_size_)
            return;
        const std::vector<std::string> sides = vector_of(problem_sides(), t1_expression);
        if (sides.empty() || sides.size() > 3)
            problem_size_->fail("expected 1, 2 or 3 sizes");
        const std::string text =
            problem_size_->is<JsonItem::List>() ? "[" + join(sides, ", ") + "]" : sides[0];
        const Formula formula = Formula::parse(text, {.file = problem_size_->path()});
        const bool is_fixed = formula.names().empty();
        if (is_fixed)
            whole_lists_.set_constant("ProblemSize", formula.bind({}).evaluate());
        (is_fixed ? out_.result.variables : out_.result.derived)
            .push_back({out_.at(*problem_size_, "ProblemSize"), out_.at(*problem_size_, text)});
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

    Text name_argument(const JsonField& argument)
    {
        std::string name = argument.text_or("Name", "");
        if (!is_identifier(name) || name == "i")
            name = fmt::format("argument_{}", out_.result.arguments.size());
        while (spec::find(out_.result.arguments, name) != nullptr)
            name += "_";
        if (const JsonField* reference = reference_for(argument))
            checked_.emplace_back(name, reference);
        return out_.at(argument, name);
    }

    spec::Argument translate_argument(const JsonField& argument)
    {
        const DataType type = t1_type(argument.at("Type"));
        const JsonField memory = argument.at("MemoryType");
        const bool is_custom = argument.at("Type").text() == "custom";
        spec::Argument ours{.name = name_argument(argument),
                            .type = out_.at(argument.at("Type"), campaign_type_name(type))};
        if (memory.text() == "Scalar") {
            if (is_custom)
                argument.at("Type").fail("a custom type cannot be passed by value");
            ours.value = out_.expression(argument.at("FillValue"));
            return ours;
        }
        if (memory.text() != "Vector" && memory.text() != "Local")
            memory.fail(fmt::format("expected Scalar, Vector or Local, not '{}'", memory.text()));
        const JsonField size = argument.at("Size");
        ours.shape = Term(out_.at(size), {out_.at(size, size_of(size))});
        if (is_custom)
            ours.shape->items.emplace_back(out_.expression(argument.at("TypeSize")));
        if (memory.text() == "Local") {
            ours.kind = ArgumentKind::local;
            return ours;
        }
        const Role role = ours.role.value = role_of(argument);
        const bool is_constant = role == Role::input && argument.text_or("MemType", "") == "Constant";
        ours.kind = is_constant ? ArgumentKind::constant : ArgumentKind::buffer;
        if (role != Role::output && (role != Role::scratch || fill_type(argument) == "Constant"))
            ours.fill = translate_fill(argument, type);
        return ours;
    }

    /// A T1 kernel may rely on the fill of a buffer that it only writes, so such a buffer is an inout.
    [[nodiscard]] Role role_of(const JsonField& argument) const
    {
        const std::string access = argument.text_or("AccessType", "ReadWrite");
        if (access != "ReadOnly" && access != "WriteOnly" && access != "ReadWrite")
            argument.at("AccessType")
                .fail(fmt::format("expected ReadOnly, WriteOnly or ReadWrite, not '{}'", access));
        if (reference_for(argument) == nullptr) {
            if (access == "ReadOnly")
                return Role::input;
            // A reference covers every output, and only an input can hold varied data without being one.
            if (!references_.empty())
                return access == "WriteOnly" || fill_type(argument) == "Constant" ? Role::scratch
                                                                                  : Role::input;
        }
        return access == "WriteOnly" && !argument.find("FillType") && !argument.find("FillValue")
                   ? Role::output
                   : Role::inout;
    }

    [[nodiscard]] static std::string fill_type(const JsonField& field)
    {
        return field.text_or("FillType", "Constant");
    }

    [[nodiscard]] spec::Fill translate_fill(const JsonField& argument, DataType type) const
    {
        const std::string kind = fill_type(argument);
        if (kind == "Generator" || kind == "BinaryRaw")
            return fill_from(argument.at("DataSource"), kind);
        if (kind != "Constant" && kind != "Random")
            argument.at("FillType")
                .fail(fmt::format("expected Constant, Random, Generator or BinaryRaw, not '{}'", kind));
        const auto value = argument.find("FillValue");
        const auto text = [&](const std::string& word) { return out_.at(value.value_or(argument), word); };
        const auto from_0_to = [&](const char* word, double end) {
            return spec::Fill{text(word), Term(text(""), {text("0"), text(fmt::format("{}", end))})};
        };
        if (kind == "Constant")
            return {text("constant"), text(value ? t1_expression(*value) : "0")};
        if (!is_float(type.scalar))
            return from_0_to("integers", std::floor(argument.number_or("FillValue", 1)) + 1);
        return problem_size_ ? from_0_to("normal", 1)
                             : from_0_to("uniform", argument.number_or("FillValue", 1));
    }

    [[nodiscard]] spec::Fill fill_from(const JsonField& source, const std::string& kind) const
    {
        if (kind == "BinaryRaw")
            return {out_.at(source, "file"), out_.at(source, source.text())};
        return {out_.at(source, "expression"), out_.expression(source)};
    }

    void translate_options()
    {
        Term options(out_.at(kernel_.find("CompilerOptions").value_or(kernel_)), {});
        for (const JsonField& option : kernel_.items_of("CompilerOptions")) {
            std::string text;
            for (const char letter : option.text())
                text.append(letter == '{' || letter == '}' ? 2 : 1, letter);
            options.items.emplace_back(out_.at(option, text));
        }
        launch_.options = std::move(options);
    }

    struct Axis {
        Text size;
        Text local;
    };

    [[nodiscard]] Axis read_axis(std::size_t index) const
    {
        const auto side_of = [&](std::string_view name) {
            const JsonField sides = kernel_.at(name);
            return index == 0 ? sides.at("X") : sides.find(axis_names.at(index));
        };
        const auto text_of = [&](const std::optional<JsonField>& side) {
            return out_.at(side.value_or(kernel_), side ? t1_formula(*side).text() : "1");
        };
        const auto local = side_of("LocalSize");
        Axis axis{text_of({}), text_of(local)};
        if (!problem_size_) {
            axis.size = text_of(side_of("GlobalSize"));
        } else if (index < problem_sides().size()) {
            const std::string name = fmt::format("GridDiv{}", axis_names.at(index));
            std::vector<std::string> divisors;
            for (const JsonField& divisor : kernel_.items_of(name))
                divisors.push_back("(" + t1_formula(divisor).text() + ")");
            const std::string side =
                problem_size_->is<JsonItem::List>() ? fmt::format("ProblemSize[{}]", index) : "ProblemSize";
            axis.size = out_.at(kernel_.find(name).value_or(local.value_or(kernel_)),
                                fmt::format("ceil_div({}, {})", side,
                                            divisors.empty() ? axis.local.text : join(divisors, " * ")));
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
        if (problem_size_)
            add_kernel_tuner_defines(axes);
        while (axes.size() > 1 && axes.back().size.text == "1" && axes.back().local.text == "1")
            axes.pop_back();
        Term size(Text{.document = axes[0].size.document}, {});
        launch_.local = Term(out_.at(kernel_.at("LocalSize")), {});
        for (const Axis& axis : axes) {
            size.items.emplace_back(axis.size);
            launch_.local->items.emplace_back(axis.local);
        }
        if (problem_size_ || counted != "OpenCL")
            launch_.groups = {size, launch_.location};
        else
            launch_.global = size;
    }

    /// Kernels written for Kernel Tuner expect these even where they are not parameters.
    void add_kernel_tuner_defines(const std::vector<Axis>& axes)
    {
        const auto define = [&](const std::string& name, const Text& value) {
            if (spec::find(out_.result.parameters, name) == nullptr)
                launch_.defines.push_back({out_.at(kernel_, name), value});
        };
        define("kernel_tuner", out_.at(kernel_, "1"));
        for (std::size_t index = 0; index < axes.size(); ++index) {
            const std::string letter = to_lower(axis_names.at(index));
            define("block_size_" + letter, axes[index].local);
            define("grid_size_" + letter, axes[index].size);
        }
    }

    void translate_references()
    {
        if (references_.empty())
            return;
        for (const JsonField& reference : references_)
            if (std::ranges::none_of(checked_, [&](const auto& entry) { return entry.second == &reference; }))
                reference.at("TargetName").fail("no argument has this name, or it has a reference already");
        spec::Verify verify{.location = out_.at(kernel_.at("ReferenceArguments")).location()};
        std::vector<spec::Expected> expected;
        for (const auto& [name, reference] : checked_) {
            const std::string kind = fill_type(*reference);
            if (kind != "Constant" && kind != "Generator" && kind != "BinaryRaw")
                reference->at("FillType")
                    .fail(fmt::format("expected Constant, Generator or BinaryRaw, not '{}'", kind));
            const JsonField source = reference->at(kind == "Constant" ? "FillValue" : "DataSource");
            expected.push_back({out_.at(source, name), fill_from(source, kind)});
            if (const auto threshold = reference->find("ValidationThreshold"))
                verify.limits.push_back({tolerance_key(*reference), out_.at(*threshold, name),
                                         out_.at(*threshold, fmt::format("{}", threshold->number()))});
        }
        verify.reference = {std::move(expected), verify.location};
        out_.result.verify = std::move(verify);
    }

    [[nodiscard]] static std::string tolerance_key(const JsonField& reference)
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
    spec::Kernel launch_;
    std::vector<std::pair<std::string, const JsonField*>> checked_;
};

}  // namespace

void translate_t1_kernel(const JsonField& specification, T1Translation& translation)
{
    KernelTranslator(specification, translation).translate();
}

}  // namespace hone::detail
