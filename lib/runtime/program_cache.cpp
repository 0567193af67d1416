#include "runtime/program_cache.hpp"

#include <algorithm>
#include <charconv>
#include <fstream>
#include <iomanip>
#include <optional>

#include <fmt/format.h>

#include "backend/opencl/signature.hpp"
#include "base/hash.hpp"
#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "plan/routine.hpp"

namespace hone::detail {
namespace {

/// It starts each file and is part of its name, so that releases can share a folder.
constexpr std::string_view cache_format = "hone-program 2";

std::string cache_key(const std::string& subject, const Device& device)
{
    return digest(fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}\n{}", cache_format, subject, device.platform,
                              device.vendor, device.name, device.version, device.driver,
                              device.compute_capability));
}

/// A file is this line and then a binary or a verdict. The key is in it, so that a file under another's name
/// is refused.
std::string first_line(const std::string& key, std::string_view content)
{
    return fmt::format("{} {} {}\n", cache_format, key, digest(content));
}

/// Nothing unless it is whole: PoCL segfaults on a truncated binary.
std::optional<std::string> read_cached(const std::filesystem::path& folder, const std::string& key)
{
    std::error_code ignored;
    if (folder.empty() || !std::filesystem::is_regular_file(folder / key, ignored))
        return {};
    try {
        const std::string file = read_file(folder / key);
        std::string content = file.substr(file.find('\n') + 1);
        if (!file.starts_with(first_line(key, content)))
            return {};
        // Many file systems keep no time of access.
        std::filesystem::last_write_time(folder / key, std::filesystem::file_time_type::clock::now(),
                                         ignored);
        return content;
    } catch (const Error&) {
        return {};
    }
}

bool write_cached(const std::filesystem::path& folder, const std::string& key, const std::string& content)
{
    std::error_code ignored;
    // Only a plain file is replaced in one step.
    if (!is_regular_file(std::filesystem::symlink_status(folder / key, ignored)))
        std::filesystem::remove(folder / key, ignored);
    try {
        write_file(folder / key, first_line(key, content) + content);
        return true;
    } catch (const Error&) {
        return false;
    }
}

std::uint64_t max_cache_bytes()
{
    const std::string text = environment_variable("HONE_PROGRAM_CACHE_MAX_MB").value_or("512");
    double megabytes = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), megabytes);
    if (error != std::errc{} || end != text.data() + text.size() || !(megabytes > 0))
        throw InputError(
            fmt::format("HONE_PROGRAM_CACHE_MAX_MB must be a number of megabytes above 0, not '{}'", text));
    return static_cast<std::uint64_t>(std::min(megabytes, 1e12) * 1e6);
}

/// The folder is the user's choice and may hold other files, so a name alone is not trusted.
bool is_cached_file(const std::filesystem::path& path)
{
    std::string first_word;
    std::ifstream(path) >> std::setw(cache_format.size()) >> first_word;
    return first_word == cache_format.substr(0, cache_format.find(' '));
}

void evict_least_recent(const std::filesystem::path& folder, std::uint64_t max_bytes, const std::string& kept)
{
    namespace fs = std::filesystem;
    std::vector<std::tuple<fs::file_time_type, std::uint64_t, fs::path>> files;
    std::uint64_t total = 0;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
         entry.increment(error)) {
        const std::string name = entry->path().filename();
        const std::uint64_t size = entry->file_size(error);
        if (error || name.find_first_not_of("0123456789abcdef") != std::string::npos ||
            name.size() != kept.size())
            continue;
        total += size;
        if (name != kept)
            files.emplace_back(entry->last_write_time(error), size, entry->path());
    }
    std::ranges::sort(files);
    for (const auto& [used, size, path] : files)
        if (total > max_bytes && is_cached_file(path) && fs::remove(path, error))
            total -= size;
}

}  // namespace

ProgramCache::ProgramCache(DeviceContext device, std::filesystem::path folder)
    : device_(std::move(device)), folder_(std::move(folder)), max_folder_bytes_(max_cache_bytes())
{
}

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
    const std::string key = cache_key(program.key(), device_.info);
    Build build = builds_.get(key, [&] { return load_or_compile(program, key); });
    // Other failures, such as a lack of memory, may pass.
    if (!build.is_ok() && build.code != CL_BUILD_PROGRAM_FAILURE)
        builds_.erase(key);
    return build;
}

Build ProgramCache::load_or_compile(const Program& program, const std::string& key)
{
    if (const std::string binary = read_cached(folder_, key).value_or(""); !binary.empty()) {
        Build loaded = build_program(device_, program, signature_option, std::as_bytes(std::span(binary)));
        if (loaded.is_ok())
            return loaded;
    }
    ++compiled_count_;
    Build build = build_program(device_, program, signature_option);
    if (build.is_ok())
        save(key, [&] {
            const Bytes binary = export_binary(build.program, build.signatures, device_.device);
            return std::string(reinterpret_cast<const char*>(binary.data()), binary.size());
        });
    return build;
}

std::string ProgramCache::verdict_on(const Plan& plan, const std::function<std::string()>& judge)
{
    const std::string key = cache_key("verdict on " + digest_of(plan), device_.info);
    return verdicts_.get(key, [&] {
        if (auto earlier = read_cached(folder_, key))
            return std::move(*earlier);
        std::string verdict = judge();
        save(key, [&] { return verdict; });
        return verdict;
    });
}

void ProgramCache::save(const std::string& key, const std::function<std::string()>& content)
{
    if (folder_.empty() || !is_writable_)
        return;
    std::error_code error;
    std::filesystem::create_directories(folder_, error);
    // Exporting a binary can take as long as the build, so after one failure it is not tried again.
    is_writable_ = !error && write_cached(folder_, key, content());
    evict_least_recent(folder_, max_folder_bytes_, key);
}

}  // namespace hone::detail
