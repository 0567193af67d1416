#include "runtime/program_cache.hpp"

#include <fmt/format.h>

#include "backend/opencl/devices.hpp"
#include "backend/opencl/signature.hpp"
#include "base/hash.hpp"
#include "base/os/file.hpp"
#include "base/os/system.hpp"

namespace hone::detail {
namespace {

std::string cache_key(const Program& program, const Device& device)
{
    return digest(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", program.key(), device.platform, device.vendor,
                              device.name, device.version, device.driver, device.compute_capability));
}

/// A file is this line and then the binary. The key is in it, so that a file under another's name is refused.
std::string first_line(const std::string& key, std::string_view binary)
{
    return fmt::format("hone-program 1 {} {}\n", key, digest(binary));
}

/// Empty unless it is whole: PoCL segfaults on a truncated binary.
std::string read_binary(const std::filesystem::path& folder, const std::string& key)
{
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(folder / key, ignored))
        return {};
    try {
        const std::string content = read_file(folder / key);
        std::string binary = content.substr(content.find('\n') + 1);
        return content.starts_with(first_line(key, binary)) ? binary : std::string();
    } catch (const Error&) {
        return {};
    }
}

bool write_binary(const std::filesystem::path& folder, const std::string& key, const Bytes& bytes)
{
    const std::string binary(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    std::error_code ignored;
    // Only a plain file is replaced in one step.
    if (!is_regular_file(std::filesystem::symlink_status(folder / key, ignored)))
        std::filesystem::remove(folder / key, ignored);
    try {
        write_file(folder / key, first_line(key, binary) + binary);
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

std::filesystem::path default_program_folder()
{
    if (const auto chosen = environment_variable("HONE_PROGRAM_CACHE"))
        return *chosen == "off" ? "" : *chosen;
    // Binaries are code, and without a home the cache would be a folder that anyone can write to.
    if (!environment_variable("XDG_CACHE_HOME") && !environment_variable("HOME"))
        return {};
    return user_cache_folder() / "hone" / "programs";
}

Build ProgramCache::get(const Program& program)
{
    const std::string key = cache_key(program, device_.info);
    Build build = builds_.get(key, [&] { return load_or_compile(program, key); });
    // Other failures, such as a lack of memory, may pass.
    if (!build.is_ok() && build.code != CL_BUILD_PROGRAM_FAILURE)
        builds_.erase(key);
    return build;
}

Build ProgramCache::load_or_compile(const Program& program, const std::string& key)
{
    if (const std::string binary = folder_.empty() ? "" : read_binary(folder_, key); !binary.empty()) {
        Build loaded = build_program(device_, program, signature_option, std::as_bytes(std::span(binary)));
        if (loaded.is_ok())
            return loaded;
    }
    ++compiled_count_;
    Build build = build_program(device_, program, signature_option);
    if (!build.is_ok() || folder_.empty() || !is_writable_)
        return build;
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    // Exporting a binary can take as long as the build, so after one failure it is not tried again.
    is_writable_ = !error && write_binary(folder_, key, binary_of(build.program, device_.device));
    return build;
}

std::shared_ptr<ProgramCache> programs_for(cl_command_queue queue, std::filesystem::path folder)
{
    if (queue == nullptr)
        throw InputError("there is no command queue");
    return std::make_shared<ProgramCache>(context_of(cl::CommandQueue(queue, true)), std::move(folder));
}

}  // namespace hone::detail
