#include "backend/opencl/named_types.hpp"

#include <map>
#include <mutex>

#include <fmt/format.h>

#include "backend/opencl/build.hpp"
#include "backend/opencl/type_slice.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

/// A kernel's required work-group size is the one constant that a driver gives back without running anything.
/// These three numbers are a type's size, and one more than its Scalar and than its lanes, or 1.
constexpr std::string_view type_probe = R"(
kernel __attribute__((reqd_work_group_size(sizeof({0}), 1 {1}, 1 {2}))) void hone_type_{3}(void) {{}}
)";

std::string probe_for(const std::string& name, std::size_t number)
{
    std::string scalar, lanes;
    for (int kind = 0; kind <= static_cast<int>(Scalar::f64); ++kind) {
        const auto type = static_cast<Scalar>(kind);
        const char* needs = type == Scalar::f16   ? "defined cl_khr_fp16"
                            : type == Scalar::f64 ? "defined cl_khr_fp64"
                                                  : "1";
        scalar += fmt::format("\n#if {}\n", needs);
        lanes += fmt::format("\n#if {}\n", needs);
        for (const int count : {1, 2, 3, 4, 8, 16}) {
            const std::string is_it =
                fmt::format("__builtin_types_compatible_p({}, {})", name, DataType{type, count}.name());
            scalar += fmt::format("+ {} * {}", kind + 1, is_it);
            lanes += fmt::format("+ {} * {}", count, is_it);
        }
        scalar += "\n#endif\n";
        lanes += "\n#endif\n";
    }
    return fmt::format(type_probe, name, scalar, lanes, number);
}

}  // namespace

Named<NamedType> ask_for_types(const DeviceContext& device, const Program& program,
                               const std::vector<std::string>& names)
{
    std::string source = *program.source + "\n";
    for (const char* extension : {"cl_khr_fp16", "cl_khr_fp64"})
        source += fmt::format("#ifdef {0}\n#pragma OPENCL EXTENSION {0} : enable\n#endif\n", extension);
    for (std::size_t i = 0; i < names.size(); ++i)
        source += probe_for(names[i], i);
    const Build build = build_program(
        device, {std::make_shared<const std::string>(std::move(source)), program.defines, program.options},
        "-w");

    Named<NamedType> types;
    for (std::size_t i = 0; i < names.size() && build.is_ok(); ++i) {
        const cl::Kernel kernel(build.program, fmt::format("hone_type_{}", i).c_str());
        const auto [size, scalar, lanes] =
            kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device.device);
        if (size == 0 || scalar > static_cast<std::size_t>(Scalar::f64) + 2)
            continue;
        NamedType named{.size_bytes = size};
        if (scalar > 1)
            named.type = {static_cast<Scalar>(scalar - 2), static_cast<int>(lanes - 1)};
        types.set(names[i], named);
    }
    return types;
}

Named<NamedType> likely_types(const DeviceContext& device, const Program& program,
                              const std::vector<std::string>& names)
{
    static std::mutex mutex;
    static std::map<std::string, Named<NamedType>> known;
    TypeSlice slice = type_slice_of(program);
    const std::string key = fmt::format("{}\n{}\n{}", slice.key, device.info.name, join(names, ","));
    if (const std::scoped_lock lock(mutex); known.contains(key))
        return known.at(key);
    Named<NamedType> types = ask_for_types(
        device,
        {std::make_shared<const std::string>(std::move(slice.source)), program.defines, program.options},
        names);
    if (types.empty())
        types = ask_for_types(device, program, names);
    const std::scoped_lock lock(mutex);
    return known[key] = std::move(types);
}

}  // namespace hone::detail
