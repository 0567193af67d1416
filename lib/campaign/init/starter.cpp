#include "campaign/init/starter.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/init/guessed_arguments.hpp"
#include "campaign/source/source.hpp"
#include "campaign/virtual_kernel.hpp"

namespace hone::detail {
namespace {

using Lines = std::vector<std::string>;

std::string parameter_line(const GuessedParameter& parameter, const Sketch& sketch)
{
    const std::string list = "[" + join(vector_of(parameter.values, &Value::to_string), ", ") + "]";
    return fmt::format("  {}: {}{}\n", parameter.name,
                       parameter.default_value ? fmt::format("{{values: {}, default: {}}}", list,
                                                             parameter.default_value->to_string())
                                               : list,
                       sketch.unfit_values.contains(parameter.name)
                           ? "  # other values change the arguments or the work-group"
                           : "");
}

std::string starter_text(const Sketch& sketch, const Lines& sources)
{
    const GuessedSpace space(sketch);
    Lines arguments, names, defines;
    std::string output = "y";
    for (const DeclaredArgument& argument : sketch.kernel.arguments) {
        arguments.push_back(
            fmt::format("  {}: {}\n", yaml_text(argument.name), guess_argument(sketch, space, argument)));
        names.push_back(yaml_text(argument.name));
        if (contains(arguments.back(), "role: "))
            output = argument.name;
    }
    for (const auto& [name, text] : space.defines())
        defines.push_back(
            fmt::format("{}: {}", name, sketch.qualifiers.contains(name) ? "\"'" + text + "'\"" : text));
    Lines global(sketch.dimensions(), sketch.size_name());
    if (!space.share().empty() && global.size() == 1)
        global[0] += " / " + space.share();
    const Lines parameters = vector_of(
        space.parameters(), [&](const auto& parameter) { return parameter_line(parameter, sketch); });

    return fmt::format(
        R"(# A first guess from the signature of {kernel}. Check the sizes, roles and values below.
version: 1

variables:                  # fixed for a run; --set {size_name}=... overrides
  {size_name}: {size}

parameters:                 # each reaches the compiler as a macro
{parameters}
constraints:                # expressions that must be true
  - {local_product} >= 1

arguments:                  # an input is random unless it has a fill, such as {{constant: 0}}
{arguments}
kernels:
  - source: {source}
    name: {kernel}
    args: [{names}]
    global: [{global}]  # work-items{rounding}
    local: [{local}]
{virtual}{defines}
# Without a reference, a wrong configuration can win. The simplest is a configuration that you trust:
# verify:
#   configuration: default  # or  expected: {{{output}: "an expression in i and the inputs"}}
)",
        fmt::arg("kernel", yaml_text(sketch.kernel.name)), fmt::arg("size_name", sketch.size_name()),
        fmt::arg("size", sketch.size()), fmt::arg("parameters", join(parameters, "")),
        fmt::arg("local_product", join(space.local(), " * ")), fmt::arg("arguments", join(arguments, "")),
        fmt::arg("source", sources.size() == 1 ? sources[0] : "[" + join(sources, ", ") + "]"),
        fmt::arg("names", join(names, ", ")), fmt::arg("global", join(global, ", ")),
        fmt::arg("local", join(space.local(), ", ")), fmt::arg("output", output),
        fmt::arg("rounding", sketch.is_virtual ? "" : ", rounded up to a multiple of local"),
        fmt::arg("virtual", sketch.is_virtual ? "    virtual: true\n" : ""),
        fmt::arg("defines", defines.empty() ? "" : "    defines: {" + join(defines, ", ") + "}\n"));
}

/// A kernel in one of its strings would read as code.
void refuse_python(const std::filesystem::path& file)
{
    const std::string text = decode_text(read_named_file(file, {}, 16 << 20));
    const auto is_python = [](const CLine& line) {
        return line.code.starts_with("import ") ||
               (line.code.starts_with("from ") && contains(line.code, " import "));
    };
    if (file.extension() == ".py" || std::ranges::any_of(split_c_lines(text), is_python))
        fail_at({.file = file.string()},
                fmt::format(
                    "this is Python, and init reads OpenCL C. To get the kernels that it launches, run: hone "
                    "capture -- python3 {}",
                    file.string()));
}

/// A kernel that a macro makes has no text of its own, so all of the source stands for that.
void choose_kernel(Sketch& sketch, const Source& source, const std::string& name)
{
    const std::vector<KernelSignature>& kernels = sketch.outline.kernels;
    const auto written = std::ranges::find(kernels, name, &KernelSignature::name);
    sketch.kernel = written != kernels.end()
                        ? *written
                        : KernelSignature{.name = name, .body = code_tokens(*source.text)};
    sketch.reached = reached_tokens(sketch.kernel, *source.text);
    sketch.is_virtual =
        needs_virtual_functions(source) && std::ranges::any_of(sketch.reached, is_virtual_name);

    KernelSignature heading{.body = split(join(sketch.kernel.required_local_size, " "), ' ')};
    for (const DeclaredArgument& argument : sketch.kernel.arguments)
        heading.body.push_back(argument.type);
    sketch.others_macros.clear();
    for (const KernelSignature& other : kernels)
        for (const std::string& token : reached_tokens(other, *source.text))
            sketch.others_macros.insert(token);
    for (const Lines& own : {sketch.reached, reached_tokens(heading, *source.text)})
        for (const std::string& token : own)
            sketch.others_macros.erase(token);
    for (const OpenMacro& macro : sketch.outline.open_macros)
        if (macro.is_tested)
            sketch.others_macros.erase(macro.name);
}

/// Corrects the sketch as far as the compiler can, and gives the names of the source's kernels.
Lines survey_source(Sketch& sketch, const Source& source, const StarterRequest& request)
{
    Lines names = vector_of(sketch.outline.kernels, &KernelSignature::name);
    if (!request.ask)
        return names;
    const Sketch guessed = sketch;
    SourceSurvey survey(sketch, with_virtual_stand_ins(source), request.ask);
    const ProgramDescription& build = survey.find_build();
    if (build.build_error) {
        // It stops at a missing include, and so has not looked for macros.
        if (contains(*build.build_error, "file not found"))
            sketch = guessed;
        return names;
    }

    const auto is_built = [&](const std::string& name) {
        return std::ranges::count(build.kernels, name) > 0;
    };
    // It may be in a branch that other values of the macros take.
    if (!is_built(sketch.kernel.name) && (build.kernels.empty() || !request.kernel.empty())) {
        sketch = guessed;
        return names.empty() ? build.kernels : names;
    }
    std::erase_if(names, std::not_fn(is_built));
    std::ranges::copy_if(build.kernels, std::back_inserter(names),
                         [&](const std::string& name) { return std::ranges::count(names, name) == 0; });
    if (!is_built(sketch.kernel.name)) {
        choose_kernel(sketch, source, names[0]);
        survey.find_build();
    }
    survey.read_kernel();
    return names;
}

}  // namespace

std::string starter_campaign(const StarterRequest& request)
{
    const auto files = vector_of(
        request.sources, [](const std::filesystem::path& file) { return Term(Text{.text = file.string()}); });
    const Source source = expand_source({.parts = files, .has_system_headers = true}, {});
    std::ranges::for_each(request.sources, refuse_python);

    Sketch sketch{.outline = outline_of(*source.text)};
    const std::vector<KernelSignature>& written = sketch.outline.kernels;
    choose_kernel(sketch, source,
                  request.kernel.empty() && !written.empty() ? written[0].name : request.kernel);
    Lines others = survey_source(sketch, source, request);
    if (std::erase(others, sketch.kernel.name) == 0)
        fail_at({.file = request.sources.back().string()},
                others.empty()
                    ? "there is no OpenCL kernel in this file. If it is a program that builds one, run it "
                      "under hone capture"
                    : fmt::format("there is no kernel '{}'; it has {}", request.kernel, join(others, ", ")));

    const auto real = [](const std::filesystem::path& folder) {
        std::error_code ignored;
        return std::filesystem::weakly_canonical(folder.empty() ? "." : folder, ignored);
    };
    const Lines paths = vector_of(request.sources, [&](const std::filesystem::path& file) {
        const auto path =
            real(file.parent_path()).lexically_proximate(real(request.folder)) / file.filename();
        return yaml_text(path.lexically_normal().generic_string());
    });
    return (others.empty()
                ? ""
                : fmt::format("# The source's other kernels (--kernel): {}.\n", join(others, ", "))) +
           starter_text(sketch, paths);
}

}  // namespace hone::detail
