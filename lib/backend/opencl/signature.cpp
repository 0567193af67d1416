#include "backend/opencl/signature.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "backend/opencl/named_types.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

std::string spell_type(ArgumentKind kind, const std::string& type)
{
    switch (kind) {
    case ArgumentKind::buffer: return "global " + type + "*";
    case ArgumentKind::constant: return "constant " + type + "*";
    case ArgumentKind::local: return "local " + type + "*";
    default: return type;
    }
}

std::string spell_parameter_type(const KernelParameter& parameter)
{
    return parameter.has_star ? spell_type(parameter.kind, parameter.type) : parameter.type;
}

std::string spell_argument(const Argument& argument)
{
    switch (argument.kind) {
    case ArgumentKind::value:
        return argument.is_struct ? fmt::format("a struct of {} bytes", argument.value.size())
                                  : "a value of type " + argument.type.name();
    case ArgumentKind::local: return "local memory of " + argument.type.name();
    case ArgumentKind::image: return fmt::format("a {}D image", argument.shape.size());
    case ArgumentKind::sampler: return "a sampler";
    case ArgumentKind::null: return "a null pointer";
    default:
        return argument.is_struct ? fmt::format("a buffer of structs of {} bytes", argument.element_bytes())
                                  : "a buffer of " + argument.type.name();
    }
}

/// Signedness is the kernel's own affair, as is how many lanes it reads through a pointer. Bytes, and the
/// 16-bit words that hold halves, may stand for anything of their size.
bool types_fit(const KernelParameter& parameter, const Argument& argument, const NamedType* named)
{
    const auto declared = named != nullptr ? named->type : parse_opencl_type(parameter.type);
    if (!argument.fields.empty())
        return declared || named == nullptr || named->size_bytes == argument.element_bytes();
    // Any other elements may stand for structs.
    if (!declared)
        return named == nullptr || parameter.kind != ArgumentKind::value ||
               named->size_bytes == argument.value.size();
    if (argument.is_struct)
        return argument.value.size() == declared->size_bytes();
    const std::size_t size = size_bytes(declared->scalar);
    const bool is_pointer = parameter.kind != ArgumentKind::value;
    if (is_pointer &&
        (size == 1 || (argument.type.size_bytes() == 1 && parameter.kind == ArgumentKind::local)))
        return true;
    return size == size_bytes(argument.type.scalar) &&
           (size == 2 || is_float(declared->scalar) == is_float(argument.type.scalar)) &&
           (is_pointer || declared->stored_lanes() == argument.type.stored_lanes());
}

bool fits(const KernelParameter& parameter, const Argument& argument, const NamedType* named)
{
    const auto is_buffer = [](ArgumentKind kind) {
        return kind == ArgumentKind::buffer || kind == ArgumentKind::constant;
    };
    if (argument.kind == ArgumentKind::null)
        return is_buffer(parameter.kind);
    if (parameter.kind != argument.kind && !(is_buffer(parameter.kind) && is_buffer(argument.kind)))
        return false;
    if (parameter.kind == ArgumentKind::image)
        return !contains(parameter.type, "image") ||
               contains(parameter.type, fmt::format("image{}d_t", argument.shape.size()));
    return parameter.kind == ArgumentKind::sampler || types_fit(parameter, argument, named);
}

[[noreturn]] void refuse(const Launch& launch, const std::vector<KernelParameter>& parameters,
                         std::string cause)
{
    std::vector<std::string> spelt;
    spelt.reserve(parameters.size());
    for (const KernelParameter& parameter : parameters)
        spelt.push_back(spell_parameter_type(parameter) + " " + parameter.name);
    if (!spelt.empty())
        cause += fmt::format("; its signature is {}({})", launch.kernel, join(spelt, ", "));
    throw BadSignature(describe(launch.origin, cause));
}

/// Why the first argument that does not fit its parameter does not. Empty if all fit.
std::string find_misfit(const std::vector<KernelParameter>& parameters, const Plan& plan,
                        const Launch& launch, const Named<NamedType>& types)
{
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const KernelParameter& parameter = parameters[i];
        const Argument& argument = plan.arguments[launch.arguments[i]];
        const NamedType* named = types.find(type_to_ask_for(parameter));
        if (fits(parameter, argument, named))
            continue;
        const std::string meaning =
            named == nullptr ? ""
            : named->type    ? fmt::format(", which is {}", spell_type(parameter.kind, named->type->name()))
                             : fmt::format(", which has {} bytes", named->size_bytes);
        return fmt::format("argument {} in 'args', '{}', is {}, but the kernel takes '{} {}' there{}", i + 1,
                           argument.name, spell_argument(argument), spell_parameter_type(parameter),
                           parameter.name, meaning);
    }
    return "";
}

std::vector<std::string> kernel_names(const cl::Program& program, const std::string& prefix)
{
    std::vector<std::string> names;
    for (const std::string& name : split(trim(program.getInfo<CL_PROGRAM_KERNEL_NAMES>()), ';'))
        if (name.starts_with(prefix) && !name.empty())
            names.push_back(name.substr(prefix.size()));
    return names;
}

std::vector<KernelParameter> without_prefix(std::vector<KernelParameter> parameters,
                                            const std::string& prefix)
{
    for (KernelParameter& parameter : parameters)
        for (std::string* text : {&parameter.name, &parameter.type})
            if (const std::size_t at = text->find(prefix); at != std::string::npos)
                text->erase(at, prefix.size());
    return parameters;
}

}  // namespace

std::string type_to_ask_for(const KernelParameter& parameter)
{
    if (parameter.kind == ArgumentKind::image || parameter.kind == ArgumentKind::sampler ||
        parameter.type == "void" || parse_opencl_type(parameter.type))
        return "";
    return parameter.kind == ArgumentKind::value || parameter.has_star
               ? parameter.type
               : fmt::format("__typeof__(*({})0)", parameter.type);
}

std::vector<std::string> types_to_ask_for(const std::vector<KernelParameter>& parameters)
{
    std::vector<std::string> names;
    for (const KernelParameter& parameter : parameters)
        if (std::string name = type_to_ask_for(parameter);
            !name.empty() && std::ranges::count(names, name) == 0)
            names.push_back(std::move(name));
    return names;
}

cl::Kernel find_kernel(const DeviceContext& device, const cl::Program& program, const Signatures& signatures,
                       const Plan& plan, const Launch& launch, const std::string& prefix)
{
    cl_int code = CL_SUCCESS;
    cl::Kernel kernel(program, (prefix + launch.kernel).c_str(), &code);
    if (code == CL_INVALID_KERNEL_NAME) {
        const auto names = kernel_names(program, prefix);
        const std::string hint = did_you_mean(launch.kernel, names);
        refuse(launch, {},
               fmt::format("the source has no kernel '{}'{}", launch.kernel,
                           !hint.empty() || names.empty() ? hint : "; it has " + join(names, ", ")));
    }
    check(code, "creating the kernel " + launch.kernel);

    const auto* handed_over = signatures.find(prefix + launch.kernel);
    const auto parameters =
        without_prefix(handed_over != nullptr ? *handed_over : parameters_of(kernel), prefix);
    if (const cl_uint count = kernel.getInfo<CL_KERNEL_NUM_ARGS>(); count != launch.arguments.size())
        refuse(launch, parameters,
               fmt::format("'args' lists {} arguments, but the kernel '{}' takes {}", launch.arguments.size(),
                           launch.kernel, count));

    const std::vector<std::string> names = types_to_ask_for(parameters);
    const Program& source = plan.programs[launch.program];
    std::string misfit = find_misfit(parameters, plan, launch, {});
    // Only the whole program's word is enough to refuse a launch.
    if (misfit.empty() && !names.empty() && !launch.origin.file.empty() &&
        !find_misfit(parameters, plan, launch, likely_types(device, source, names)).empty())
        misfit = find_misfit(parameters, plan, launch, ask_for_types(device, source, names));
    if (!misfit.empty())
        refuse(launch, parameters, misfit);
    return kernel;
}

}  // namespace hone::detail
