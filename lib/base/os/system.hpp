#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace hone::detail {

/// Cores that this process may use, after its affinity and its container's quota.
[[nodiscard]] std::size_t usable_cores();

/// Memory that new processes could take, after the container's limit.
[[nodiscard]] std::uint64_t available_memory_bytes();

[[nodiscard]] std::string host_name();

/// What the system says of the first processor under a key such as "model name". Empty if it says nothing.
[[nodiscard]] std::string processor_property(std::string_view key);

[[nodiscard]] std::uint64_t installed_memory_bytes();

/// Nothing if it is unset or empty.
[[nodiscard]] std::optional<std::string> environment_variable(const char* name);

/// $XDG_CACHE_HOME, else ~/.cache, else the temporary folder.
[[nodiscard]] std::filesystem::path user_cache_folder();

/// The folder of the program or shared library that holds this code.
[[nodiscard]] std::filesystem::path own_folder();

/// The first executable of this name in PATH.
[[nodiscard]] std::optional<std::filesystem::path> find_program(const std::string& name);

/// The width of the terminal on standard error, or nothing if that is no terminal.
[[nodiscard]] std::optional<int> terminal_width();

/// From now on SIGINT, SIGTERM and SIGHUP only set `was_interrupted`, and a second one ends the process. A
/// closed pipe or a file past its limit gives an error instead of a signal.
void catch_interrupts();
[[nodiscard]] bool was_interrupted();

/// A library that is loaded only if it is there. It stays loaded.
class SharedLibrary {
public:
    explicit SharedLibrary(const char* name);

    /// Where the loader found it.
    [[nodiscard]] std::filesystem::path path() const;

    [[nodiscard]] bool is_loaded() const { return handle_ != nullptr; }

    /// The loader's reason, if it is not loaded.
    [[nodiscard]] const std::string& error() const { return error_; }

    /// Null if the library or the function is missing.
    template <class Function>
    [[nodiscard]] Function* find(const char* name) const
    {
        return reinterpret_cast<Function*>(address_of(name));
    }

private:
    [[nodiscard]] void* address_of(const char* name) const;

    void* handle_;
    std::string error_;
};

}  // namespace hone::detail
