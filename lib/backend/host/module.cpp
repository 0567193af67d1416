#include "backend/host/module.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "backend/entry_points.hpp"
#include "base/os/command.hpp"
#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

/// Each slot points to one parameter's bytes. `sizes` has three global sizes and three local ones.
using HostEntry = double(void** slots, const std::uint64_t* sizes);

constexpr std::string_view host_prologue = R"(static const unsigned long* hone_sizes;
#define get_global_size(axis) hone_sizes[axis]
#define get_local_size(axis) hone_sizes[3 + (axis)]
#ifdef __cplusplus
#define restrict __restrict
#endif
)";

/// A call that gives nothing leaves the built-in comma to give `hone_no_time`.
constexpr std::string_view time_operator = R"(
struct hone_no_time { operator double() const { return 0; } };
template <class hone_T> double operator,(hone_T hone_time, hone_no_time) { return hone_time; }
)";

constexpr std::string_view c_strictness = R"(
#pragma GCC diagnostic error "-Wfloat-conversion"
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic ignored "-Wpointer-sign"
)";

/// As for a reference on the host, all but numbers are passed by pointer.
bool is_host_number(const EntryPoint::Passed& passed)
{
    return passed.kind == ArgumentKind::value && passed.struct_bytes == 0 && passed.type.lanes == 1;
}

std::string c_operand(const EntryPoint::Passed& passed, std::size_t position)
{
    const Scalar scalar = passed.type.scalar;
    const std::string element = scalar == Scalar::f16  ? "_Float16"
                                : is_float(scalar)     ? DataType{scalar}.name()
                                : scalar == Scalar::i8 ? "signed char"
                                : DataType{scalar}.name().starts_with('u')
                                    ? "unsigned " + DataType{scalar}.name().substr(1)
                                    : DataType{scalar}.name();
    if (is_host_number(passed))
        return fmt::format("*({}*)hone_slots[{}]", element, position);
    // C has several types of 64 bits, and no pointer to one stands for another.
    const bool is_typed = passed.kind != ArgumentKind::null && passed.struct_bytes == 0 &&
                          passed.type.lanes == 1 && (scalar >= Scalar::f32 || size_bytes(scalar) == 4);
    return fmt::format("*({}**)hone_slots[{}]", is_typed ? element : "void", position);
}

std::string entry_in_c(std::size_t number, const EntryPoint& entry)
{
    std::vector<std::string> operands;
    operands.reserve(entry.arguments.size());
    for (const EntryPoint::Passed& passed : entry.arguments)
        operands.push_back(c_operand(passed, operands.size()));
    return fmt::format(
        "__attribute__((visibility(\"default\"))) double hone_entry_{}(void** hone_slots, "
        "const unsigned long* hone_given)\n{{\nhone_sizes = hone_given;{}{}{}({});{}return 0;\n}}\n",
        number, args_lines, entry.returns_time ? "return " : "", entry.name, join(operands, ", "), own_lines);
}

std::string entry_in_cpp(std::size_t number, const EntryPoint& entry)
{
    std::vector<EntryPoint::Passed> parameters = entry.arguments;
    std::vector<std::string> operands;
    for (EntryPoint::Passed& passed : parameters) {
        if (passed.kind == ArgumentKind::value && !is_host_number(passed))
            passed.kind = ArgumentKind::buffer;
        operands.push_back(fmt::format("*(hone_nth<{0}, hone_parameters_{1}>::type*)hone_slots[{0}]",
                                       operands.size(), number));
    }
    // An exception ends the worker, as any other crash does.
    return fmt::format(
        "{}extern \"C\" __attribute__((visibility(\"default\"))) double hone_entry_{}(void** hone_slots, "
        "const unsigned long* hone_given) noexcept\n{{\nhone_sizes = hone_given;\n"
        "return {}({}({})), hone_no_time();\n}}\n",
        check_parameters(number, entry.name, parameters), number, entry.returns_time ? "" : "(void)",
        entry.name, join(operands, ", "));
}

std::string host_source(const Program& program, bool is_c)
{
    std::string text = std::string(host_prologue) + source_with_defines(program) + std::string(own_lines);
    text += is_c ? std::string(c_strictness) : std::string(parameter_templates()).append(time_operator);
    for (std::size_t number = 0; const EntryPoint& entry : program.entry_points)
        text += is_c ? entry_in_c(number++, entry) : entry_in_cpp(number++, entry);
    return text;
}

Command compiler_command(const std::string& chosen, bool is_c)
{
    const std::string words =
        chosen.empty() ? environment_variable(is_c ? "CC" : "CXX").value_or(is_c ? "cc" : "c++") : chosen;
    // Its errors are read in English. It must pause with its worker while another function is timed.
    return {.arguments = split_options(words), .environment = {{"LC_ALL", "C"}}, .shares_group = true};
}

class HostKernel : public Kernel {
public:
    HostKernel(Device device, HostEntry* function, EntryPoint entry)
        : device_(std::move(device)), function_(function), entry_(std::move(entry)),
          values_(entry_.arguments.size()), pointers_(values_.size()), slots_(values_.size())
    {
    }

    bool set(std::size_t position, const Argument& argument, std::span<const std::byte> value) override
    {
        values_[position] = widened(argument, value);
        set_memory(position, argument.kind == ArgumentKind::null ? nullptr : values_[position].data());
        if (is_host_number(entry_.arguments[position]))
            slots_[position] = values_[position].data();
        return true;
    }

    void set_memory(std::size_t position, void* handle) override
    {
        pointers_[position] = handle;
        slots_[position] = static_cast<void*>(&pointers_[position]);
    }

    void fit(const Plan& /*plan*/, Launch& launch) const override { check_group_limits(device_, launch); }
    [[nodiscard]] Metrics resources() const override { return {}; }

    [[nodiscard]] double call(const Launch& launch) const
    {
        std::array<std::uint64_t, 6> sizes{1, 1, 1, 1, 1, 1};
        std::ranges::copy(launch.global, sizes.begin());
        std::ranges::copy(launch.local, sizes.begin() + 3);
        return function_(slots_.data(), sizes.data());
    }

private:
    Device device_;
    HostEntry* function_;
    EntryPoint entry_;
    std::vector<Bytes> values_;
    std::vector<void*> pointers_;
    mutable std::vector<void*> slots_;
};

class HostModule : public Module {
public:
    HostModule(Device device, std::vector<EntryPoint> entry_points, Bytes binary)
        : device_(std::move(device)), entry_points_(std::move(entry_points)), binary_(std::move(binary))
    {
    }

    [[nodiscard]] std::unique_ptr<Kernel> kernel(const Plan& plan, const Launch& launch) const override
    {
        const std::size_t number = find_entry_point(entry_points_, plan, launch);
        if (!library_) {
            // The loader knows a library by its path, so each needs one that was never used. None is
            // unloaded, since OpenMP's threads would be left in code that is gone.
            static int loaded = 0;
            const TemporaryFolder folder("hone-host");
            const std::string path = folder.path() / fmt::format("{}.so", ++loaded);
            write_file(path, {reinterpret_cast<const char*>(binary_.data()), binary_.size()});
            library_.emplace(path.c_str());
        }
        auto* function = library_->find<HostEntry>(fmt::format("hone_entry_{}", number).c_str());
        if (function == nullptr)
            throw LaunchRefused(DeviceError::Cause::other,
                                "the built library does not load: " + library_->error());
        return std::make_unique<HostKernel>(device_, function, entry_points_[number]);
    }

    [[nodiscard]] Bytes binary() const override { return binary_; }

private:
    Device device_;
    std::vector<EntryPoint> entry_points_;
    Bytes binary_;
    mutable std::optional<SharedLibrary> library_;
};

}  // namespace

BuildResult build_for_host(const Device& device, const Program& program, const std::string& options,
                           std::span<const std::byte> binary)
{
    if (!binary.empty())
        return {
            std::make_shared<HostModule>(device, program.entry_points, Bytes(binary.begin(), binary.end()))};

    std::vector<std::string> given = split_options(program.options + " " + options);
    const bool is_c = std::erase(given, "-xc") > 0;
    const TemporaryFolder folder("hone-host");
    const std::string source = folder.path() / (is_c ? "kernel.c" : "kernel.cpp"),
                      library = folder.path() / "kernel.so";
    write_file(source, host_source(program, is_c));

    Command command = compiler_command(program.compiler, is_c);
    std::vector<std::string>& words = command.arguments;
    // Hidden names keep one configuration's static data apart from another's.
    words.insert(words.end(),
                 {"-O2", "-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-z,defs", "-o", library, source});
    if (contains(*program.source, "pragma omp") || contains(*program.source, "<omp.h>"))
        words.emplace_back("-fopenmp");
    words.insert(words.end(), given.begin(), given.end());
    words.emplace_back("-lm");
    // The pool sets the real limit, and kills the worker.
    constexpr double limit_seconds = 86400;
    const CommandResult built = run_command(command, limit_seconds);
    if (!built.exit.is_success())
        return failed_build(built.err.empty() ? "the compiler ended with " + built.exit.to_string()
                                              : built.err);
    const std::string content = read_file(library);
    BuildResult result = build_for_host(device, program, options, std::as_bytes(std::span(content)));
    result.log = built.err;
    return result;
}

double call_on_host(const Kernel& kernel, const Launch& launch)
{
    return static_cast<const HostKernel&>(kernel).call(launch);
}

std::string host_compiler_version()
{
    Command command = compiler_command("", false);
    command.arguments.emplace_back("--version");
    try {
        return split(run_command(command, 60).out, '\n').at(0);
    } catch (const MachineError&) {
        return "(no compiler; install one, or set CXX)";
    }
}

}  // namespace hone::detail
