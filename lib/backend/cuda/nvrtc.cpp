#include "backend/cuda/nvrtc.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "backend/cuda/context.hpp"
#include "backend/entry_points.hpp"
#include "base/kernel_files.hpp"
#include "base/text.hpp"
#include "base/vector_of.hpp"

namespace hone::detail::cuda {
namespace {

/// Code from a later major release than the driver's would not load.
SharedLibrary find_nvrtc()
{
    constexpr int oldest = 11;
    int version = 14'000;
    if (driver().version != nullptr)
        driver().version(&version);
    std::vector<std::string> folders = split(environment_variable("HONE_NVRTC_PATH").value_or(""), ':');
    folders.emplace_back();
    for (int major = version / 1000;; --major) {
        for (const std::filesystem::path folder : folders) {
            SharedLibrary library(
                (folder / fmt::format("libnvrtc.so.{}{}", major, major == 11 ? ".2" : "")).c_str());
            if (library.is_loaded() || (major <= oldest && folder.empty()))
                return library;
        }
    }
}

struct Nvrtc {
    SharedLibrary library = find_nvrtc();

#define HONE_NVRTC(member, symbol, ...) Code (*member)(__VA_ARGS__) = library.find<Code(__VA_ARGS__)>(#symbol)
    HONE_NVRTC(version, nvrtcVersion, int*, int*);
    HONE_NVRTC(create, nvrtcCreateProgram, Handle*, const char*, const char*, int, const char* const*,
               const char* const*);
    HONE_NVRTC(destroy, nvrtcDestroyProgram, Handle*);
    HONE_NVRTC(add_name, nvrtcAddNameExpression, Handle, const char*);
    HONE_NVRTC(compile, nvrtcCompileProgram, Handle, int, const char* const*);
    HONE_NVRTC(lowered_name, nvrtcGetLoweredName, Handle, const char*, const char**);
    HONE_NVRTC(log_size, nvrtcGetProgramLogSize, Handle, std::size_t*);
    HONE_NVRTC(log, nvrtcGetProgramLog, Handle, char*);
    HONE_NVRTC(cubin_size, nvrtcGetCUBINSize, Handle, std::size_t*);
    HONE_NVRTC(cubin, nvrtcGetCUBIN, Handle, char*);
    HONE_NVRTC(ptx_size, nvrtcGetPTXSize, Handle, std::size_t*);
    HONE_NVRTC(ptx, nvrtcGetPTX, Handle, char*);
#undef HONE_NVRTC

    [[nodiscard]] std::pair<int, int> release() const
    {
        std::pair<int, int> found;
        version(&found.first, &found.second);
        return found;
    }

    /// It opens a second library by name alone, which the loader would not look for in a folder of pip's.
    Nvrtc()
    {
        if (version == nullptr)
            return;
        const std::string name = fmt::format("libnvrtc-builtins.so.{}.{}", release().first, release().second);
        std::ignore = SharedLibrary(library.path().replace_filename(name).c_str());
    }
};

const Nvrtc& nvrtc()
{
    static const Nvrtc loaded;
    return loaded;
}

/// nvcc has the host's headers, and NVRTC has none. Each of these gets what kernels commonly use of them.
constexpr std::array standard_headers{"assert.h", "cassert",  "cfloat",     "climits",  "cmath",
                                      "cstddef",  "cstdint",  "cstdio",     "cstdlib",  "cstring",
                                      "cuda.h",   "float.h",  "inttypes.h", "limits.h", "math.h",
                                      "stddef.h", "stdint.h", "stdio.h",    "stdlib.h", "string.h"};

/// nvcc defines these without any #include.
constexpr std::string_view cuda_prologue = R"(#define NAN __int_as_float(0x7fffffff)
#define INFINITY __int_as_float(0x7f800000)
)";

std::string cuda_source(const Program& program)
{
    std::string text = std::string(cuda_prologue) + source_with_defines(program);
    text.append(own_lines).append(parameter_templates());
    for (std::size_t number = 0; EntryPoint entry : program.entry_points) {
        std::erase_if(entry.arguments, [](const auto& passed) { return !is_parameter(passed.kind); });
        text += check_parameters(number++, entry.name, entry.arguments);
    }
    return text;
}

std::vector<std::string> nvrtc_options(const std::string& given, int compute_capability)
{
    std::vector<std::string> words = split_options(given);
    const auto suggest = [&](std::initializer_list<std::string_view> spellings, std::string word) {
        if (std::ranges::none_of(words, [&](const std::string& other) {
                return std::ranges::any_of(spellings,
                                           [&](auto spelling) { return other.starts_with(spelling); });
            }))
            words.push_back(std::move(word));
    };
    suggest({"-arch", "--gpu-architecture"}, fmt::format("-arch=sm_{}", compute_capability));
    suggest({"-default-device", "--device-as-default"}, "-default-device");
    // Its cache would start the driver in every compile worker.
    if (nvrtc().release() >= std::pair(12, 9))
        suggest({"-no-cache", "--no-cache"}, "-no-cache");
    // A toolkit, and NVIDIA's Python packages, keep their headers beside their libraries.
    std::error_code ignored;
    const auto root = std::filesystem::canonical(nvrtc().library.path(), ignored).parent_path().parent_path();
    for (const auto& folder : {root / "include", root / "include/cccl", root / "../cuda_runtime/include"})
        if (is_directory(folder, ignored))
            words.push_back("-I" + folder.string());
    return words;
}

std::string fetch(Handle program, Code (*size_of)(Handle, std::size_t*), Code (*content_of)(Handle, char*))
{
    std::size_t size = 0;
    std::string content(size_of(program, &size) == 0 ? size : 0, '\0');
    if (!content.empty())
        content_of(program, content.data());
    return content;
}

}  // namespace

std::optional<std::string> why_no_nvrtc()
{
    if (nvrtc().cubin != nullptr)
        return std::nullopt;
    return "CUDA kernels need NVRTC, of the driver's major release or an earlier one; install the CUDA "
           "toolkit or "
           "pip's nvidia-cuda-nvrtc, or name the folder of libnvrtc.so in $HONE_NVRTC_PATH";
}

std::string nvrtc_version()
{
    return fmt::format("{}.{}", nvrtc().release().first, nvrtc().release().second);
}

Compilation compile(const Program& program, const std::string& options, int compute_capability)
{
    constexpr Code invalid_option = 5;
    if (const auto reason = why_no_nvrtc())
        throw Error(*reason);
    const std::string header(kernel_files().at("standard.cuh"));
    const std::vector<const char*> headers(standard_headers.size(), header.c_str());
    Handle made = nullptr;
    if (nvrtc().create(&made, cuda_source(program).c_str(), "kernel.cu", standard_headers.size(),
                       headers.data(), standard_headers.data()) != 0)
        throw std::bad_alloc();
    const std::unique_ptr<Handle, Code (*)(Handle*)> owner(&made, nvrtc().destroy);
    for (const EntryPoint& entry : program.entry_points)
        nvrtc().add_name(made, entry.name.c_str());

    const std::vector<std::string> words = nvrtc_options(program.options + " " + options, compute_capability);
    const Code code =
        nvrtc().compile(made, static_cast<int>(words.size()), vector_of(words, &std::string::c_str).data());
    Compilation result{.log = std::string(trim(fetch(made, nvrtc().log_size, nvrtc().log))),
                       .has_bad_options = code == invalid_option};
    if (code != 0)
        return result;
    for (const EntryPoint& entry : program.entry_points) {
        const char* lowered = "";
        nvrtc().lowered_name(made, entry.name.c_str(), &lowered);
        // The log's registers and spills are looked up by the campaign's name.
        const std::string quoted = fmt::format("function '{}'", result.names.emplace_back(lowered));
        if (const std::size_t at = result.log.find(quoted); at != std::string::npos)
            result.log.replace(at, quoted.size(), fmt::format("function '{}'", entry.name));
    }
    std::string image = fetch(made, nvrtc().cubin_size, nvrtc().cubin);
    if (image.empty())
        image = fetch(made, nvrtc().ptx_size, nvrtc().ptx);
    const auto bytes = std::as_bytes(std::span(image));
    result.image.assign(bytes.begin(), bytes.end());
    return result;
}

}  // namespace hone::detail::cuda
