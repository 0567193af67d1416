#include "backend/opencl/kernel_parameters.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace hone::detail {

std::vector<KernelParameter> parameters_of(const cl::Kernel& kernel)
{
    std::vector<KernelParameter> parameters;
    for (cl_uint i = 0; i < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++i) {
        cl_int code = CL_SUCCESS;
        const std::string type = kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(i, &code);
        if (code != CL_SUCCESS)
            return {};
        KernelParameter parameter{std::string(trim(kernel.getArgInfo<CL_KERNEL_ARG_NAME>(i))),
                                  std::string(trim(type.substr(0, type.find('*'))))};
        parameter.has_star = contains(type, "*");
        const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(i);
        if (kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(i) != CL_KERNEL_ARG_ACCESS_NONE &&
            !contains(type, "*"))
            parameter.kind = ArgumentKind::image;
        else if (parameter.type == "sampler_t")
            parameter.kind = ArgumentKind::sampler;
        else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
            parameter.kind = ArgumentKind::local;
        else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE)
            parameter.kind =
                space == CL_KERNEL_ARG_ADDRESS_GLOBAL ? ArgumentKind::buffer : ArgumentKind::constant;
        parameters.push_back(std::move(parameter));
    }
    return parameters;
}

Signatures signatures_of(cl::Program program)
{
    std::vector<cl::Kernel> kernels;
    program.createKernels(&kernels);
    Signatures signatures;
    for (const cl::Kernel& kernel : kernels)
        signatures.set(trim(kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()), parameters_of(kernel));
    return signatures;
}

std::string format_signatures(const Signatures& signatures)
{
    std::string text;
    for (const auto& [kernel, parameters] : signatures)
        for (const auto& [name, type, kind, has_star] : parameters)
            text += fmt::format("{}\t{}\t{}\t{}\t{}\n", kernel, name, type, static_cast<int>(kind),
                                has_star ? "*" : "");
    return text;
}

Signatures parse_signatures(std::string_view text)
{
    Signatures signatures;
    for (const std::string& line : split(text, '\n')) {
        const std::vector<std::string> fields = split(line, '\t');
        if (fields.size() != 5)
            continue;
        if (!signatures.contains(fields[0]))
            signatures.set(fields[0], {});
        signatures.at(fields[0]).push_back(
            {fields[1], fields[2], static_cast<ArgumentKind>(std::stoi(fields[3])), fields[4] == "*"});
    }
    return signatures;
}

}  // namespace hone::detail
