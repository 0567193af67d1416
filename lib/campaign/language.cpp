#include "campaign/language.hpp"

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "base/text.hpp"
#include "campaign/source/signature.hpp"

namespace hone::detail {
namespace {

/// In the order of Language.
const std::vector<std::string> language_words{"opencl", "cuda", "c"};
constexpr std::array<std::string_view, 3> backend_words{"opencl", "cuda", "host"};

const std::string& word_for(Language language)
{
    return language_words[static_cast<std::size_t>(language)];
}

bool defines_opencl_kernel(const std::filesystem::path& path)
{
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
        return false;
    const std::vector<std::string> tokens = code_tokens(decode_text(read_file(path)));
    return std::ranges::adjacent_find(tokens, [](const std::string& first, const std::string& second) {
               return (first == "kernel" || first == "__kernel") &&
                      (second == "void" || second == "__attribute__");
           }) != tokens.end();
}

void collect_kernels(const std::vector<spec::Step>& steps, std::vector<const spec::Kernel*>& kernels)
{
    for (const spec::Step& step : steps) {
        if (const auto* kernel = std::get_if<spec::Kernel>(&step.action))
            kernels.push_back(kernel);
        else if (const auto* loop = std::get_if<spec::Loop>(&step.action))
            collect_kernels(loop->steps, kernels);
    }
}

}  // namespace

Language language_of(const spec::Kernel& kernel, const std::filesystem::path& folder, bool is_bundled)
{
    if (kernel.language)
        return static_cast<Language>(kernel.language->choice("language", language_words));
    if (is_bundled || !kernel.source || kernel.source->list().empty())
        return Language::opencl;
    const std::filesystem::path path = folder / kernel.source->list().back().text;
    const std::string ending = path.extension();
    const bool is_host = ending == ".c" || ending == ".cpp" || ending == ".cc" || ending == ".cxx";
    // Before campaigns had a language, OpenCL C could stand in a file of any name.
    if ((!is_host && ending != ".cu") || defines_opencl_kernel(path))
        return Language::opencl;
    return is_host ? Language::c : Language::cuda;
}

std::string backend_of(const CampaignSpec& campaign)
{
    std::vector<const spec::Kernel*> kernels;
    collect_kernels(campaign.kernels, kernels);
    if (const auto* reference = campaign.verify
                                    ? std::get_if<std::vector<spec::Step>>(&campaign.verify->reference.value)
                                    : nullptr)
        collect_kernels(*reference, kernels);
    const auto language_in = [&](const spec::Kernel* kernel) {
        return language_of(*kernel, campaign.folder, campaign.files != nullptr);
    };
    const Language first = kernels.empty() ? Language::opencl : language_in(kernels[0]);
    for (const spec::Kernel* kernel : kernels)
        if (const Language language = language_in(kernel); language != first)
            fail_at(
                kernel->language ? kernel->language->location() : kernel->location,
                fmt::format("a campaign's kernels share one device, but this one's language is {} and the "
                            "first one's is {}{}",
                            word_for(language), word_for(first),
                            language == Language::c ? "; a reference in C goes under 'host'" : ""));
    return std::string(backend_words[static_cast<std::size_t>(first)]);
}

void check_language_fits(Language language, const spec::Kernel& kernel, const ArgumentTable& arguments,
                         const std::vector<std::size_t>& passed)
{
    if (language != Language::c && kernel.compiler)
        kernel.compiler->fail("only a function of 'language: c' takes a compiler");
    if (kernel.compiler && trim(kernel.compiler->text).empty())
        kernel.compiler->fail("compiler is empty");
    if (language != Language::c && kernel.returns_time.value)
        fail_at(kernel.returns_time.location, "only a function of 'language: c' can return its time");
    if (language == Language::opencl)
        return;
    if (kernel.offset)
        kernel.offset->fail("only OpenCL has a global offset; pass it as a value");
    if (kernel.is_virtual.value)
        fail_at(kernel.is_virtual.location, "only an OpenCL kernel can be virtual");
    if (language == Language::cuda && !kernel.local)
        fail_at(kernel.location, "a CUDA kernel needs 'local', the size of a block");
    for (const std::size_t index : passed) {
        const ArgumentDefinition& argument = arguments.all[index];
        const ArgumentKind kind = argument.base.kind;
        if (kind == ArgumentKind::image || kind == ArgumentKind::sampler)
            fail_at(argument.location,
                    fmt::format("only an OpenCL kernel takes an image or a sampler, such as '{}'",
                                argument.name()));
        if (kind == ArgumentKind::local && language == Language::c)
            fail_at(argument.location,
                    fmt::format("the host has no local memory; give '{}' the role scratch", argument.name()));
    }
}

}  // namespace hone::detail
