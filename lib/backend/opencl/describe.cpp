#include "backend/opencl/describe.hpp"

#include <algorithm>

#include "backend/opencl/build.hpp"
#include "backend/opencl/named_types.hpp"
#include "backend/opencl/signature.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

std::vector<ParameterDescription> describe_parameters(const DeviceContext& device, const Program& program,
                                                      const cl::Kernel& kernel)
{
    const std::vector<KernelParameter> parameters = parameters_of(kernel);
    if (parameters.size() != kernel.getInfo<CL_KERNEL_NUM_ARGS>())
        throw Error("the driver does not tell a kernel's parameters");
    const std::vector<std::string> names = types_to_ask_for(parameters);
    const Named<NamedType> types = names.empty() ? Named<NamedType>{} : ask_for_types(device, program, names);

    std::vector<ParameterDescription> described;
    for (cl_uint i = 0; i < parameters.size(); ++i) {
        const KernelParameter& parameter = parameters[i];
        const NamedType* named = types.find(type_to_ask_for(parameter));
        const std::optional<DataType> type =
            named != nullptr ? named->type : parse_opencl_type(parameter.type);
        described.push_back(
            {.name = parameter.name,
             .kind = parameter.kind,
             .type_name = parameter.type,
             .type = type,
             .type_bytes = named != nullptr ? named->size_bytes
                           : type           ? type->size_bytes()
                                            : 0,
             .is_const = (kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(i) & CL_KERNEL_ARG_TYPE_CONST) != 0,
             .is_write_only =
                 kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(i) == CL_KERNEL_ARG_ACCESS_WRITE_ONLY});
    }
    return described;
}

}  // namespace

ProgramDescription describe_program(const DeviceContext& device, const Program& program,
                                    const std::string& kernel)
{
    const Build build = build_program(device, program, std::string(signature_option) + " ");
    if (!build.is_ok())
        return {.build_error = build.explanation()};
    ProgramDescription description{.kernels =
                                       split(trim(build.program.getInfo<CL_PROGRAM_KERNEL_NAMES>()), ';')};
    std::erase(description.kernels, "");
    if (std::ranges::count(description.kernels, kernel) == 0)
        return description;

    cl_int code = CL_SUCCESS;
    const cl::Kernel made(build.program, kernel.c_str(), &code);
    check(code, "creating the kernel " + kernel);
    description.parameters = describe_parameters(device, program, made);
    if (const auto sides = made.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device.device);
        sides[0] != 0)
        description.required_local.assign(sides.begin(), sides.end());
    return description;
}

}  // namespace hone::detail
