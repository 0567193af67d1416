#include "backend/opencl/build.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "backend/driver.hpp"
#include "base/text.hpp"
#include "plan/compiler_input.hpp"

namespace hone::detail {
namespace {

/// The end of a long log is mostly echoes of its start.
std::string shortened(std::string_view log)
{
    constexpr std::size_t kept_bytes = 8192;
    return log.size() <= kept_bytes ? std::string(log)
                                    : std::string(log.substr(0, kept_bytes)) + "\n[log cut]";
}

/// Empty if the driver gives none.
Bytes binary_of(const cl::Program& program, const cl::Device& device)
{
    const auto devices = program.getInfo<CL_PROGRAM_DEVICES>();
    const auto binaries = program.getInfo<CL_PROGRAM_BINARIES>();
    for (std::size_t i = 0; i < std::min(devices.size(), binaries.size()); ++i) {
        if (devices[i]() == device()) {
            const auto bytes = std::as_bytes(std::span(binaries[i]));
            return {bytes.begin(), bytes.end()};
        }
    }
    return {};
}

Bytes with_signatures(const Signatures& signatures, const Bytes& binary)
{
    const std::string text = format_signatures(signatures) + '\0';
    const auto head = std::as_bytes(std::span(text));
    Bytes whole(head.begin(), head.end());
    whole.insert(whole.end(), binary.begin(), binary.end());
    return whole;
}

/// NVIDIA's compiler cannot be asked for a target such as sm_90a, but its driver takes PTX that names one. A
/// kernel hides the instructions that need it behind a comment marker until then.
Bytes retargeted(const Bytes& binary, const std::string& target)
{
    constexpr std::string_view directive = "\n.target ", marker = "//hone-late ";
    std::string ptx(reinterpret_cast<const char*>(binary.data()), binary.size());
    const std::size_t found = ptx.find(directive);
    // Without its hidden instructions, the kernel would run and be wrong.
    if (found == std::string::npos || !contains(ptx, marker))
        return {};
    const std::size_t start = found + directive.size();
    ptx.replace(start, ptx.find_first_of(",\n", start) - start, target);
    for (std::size_t at = 0; (at = ptx.find(marker, at)) != std::string::npos;)
        ptx.erase(at, marker.size());
    const auto bytes = std::as_bytes(std::span(ptx));
    return {bytes.begin(), bytes.end()};
}

}  // namespace

std::string Build::explanation() const
{
    return code == CL_BUILD_PROGRAM_FAILURE && !log.empty()
               ? log
               : std::string(trim(error_name(code) + "\n" + log));
}

Build build_program(const DeviceContext& device, const Program& program, const std::string& options,
                    std::span<const std::byte> binary)
{
    const CompilerInput input = compiler_input(program);
    const std::string flags = input.options + " " + options;
    const std::string source = input.prologue + *program.source;
    Build build;
    if (binary.empty()) {
        build.program = cl::Program(device.context, source, false, &build.code);
    } else {
        const std::string_view whole(reinterpret_cast<const char*>(binary.data()), binary.size());
        const std::size_t start = whole.find('\0') + 1;
        build.signatures = parse_signatures(whole.substr(0, start));
        const cl::Program::Binaries binaries{std::vector<unsigned char>(whole.begin() + start, whole.end())};
        build.program = cl::Program(device.context, {device.device}, binaries, nullptr, &build.code);
    }
    if (!build.is_ok())
        return build;
    build.code = clBuildProgram(build.program(), 1, &device.device(), flags.c_str(), nullptr, nullptr);
    build.log = shortened(trim(build.program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.device)));
    if (const auto prefix = driver_traits(device.info).raw_line_prefix; !prefix.empty() && !build.is_ok())
        build.log = apply_line_directives(std::move(build.log), prefix, source);

    const std::string* target = program.defines.find("HONE_PTX_TARGET");
    if (target == nullptr || !binary.empty() || !build.is_ok())
        return build;
    const Bytes ptx = retargeted(binary_of(build.program, device.device), *target);
    if (ptx.empty())
        return {.code = CL_BUILD_PROGRAM_FAILURE,
                .log = "HONE_PTX_TARGET needs a driver whose binaries are PTX with comments"};
    return build_program(device, program, options, with_signatures(signatures_of(build.program), ptx));
}

std::string apply_line_directives(std::string log, std::string_view prefix, std::string_view source)
{
    std::vector<std::string> places;
    std::string file(prefix);
    long number = 1;
    for (const std::string& line : split(source, '\n')) {
        places.push_back(file + std::to_string(number++));
        if (!line.starts_with("#line "))
            continue;
        number = std::strtol(line.c_str() + 6, nullptr, 10);
        if (const auto quoted = split(line, '"'); quoted.size() == 3)
            file = quoted[1] + ":";
    }
    for (std::size_t start = 0; (start = log.find(prefix, start)) != std::string::npos; ++start) {
        char* end = nullptr;
        const std::size_t line = std::strtoul(log.c_str() + start + prefix.size(), &end, 10);
        if (line >= 1 && line <= places.size())
            log.replace(start, end - (log.c_str() + start), places[line - 1]);
    }
    return log;
}

cl::Program build_or_throw(const DeviceContext& device, const Program& program)
{
    const Build build = build_program(device, program);
    if (!build.is_ok())
        throw Error(fmt::format("a kernel does not build on {}:\n{}", device.info.name, build.explanation()));
    return build.program;
}

Bytes export_binary(const cl::Program& program, const Signatures& signatures, const cl::Device& device)
{
    const Bytes binary = binary_of(program, device);
    return binary.empty() ? binary
                          : with_signatures(signatures.empty() ? signatures_of(program) : signatures, binary);
}

}  // namespace hone::detail
