#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/selection.hpp"
#include "hone/bundle.hpp"

namespace hone::cli {
namespace {

struct EmbedFlags {
    std::string bundle;
    std::string output = "-";
    std::optional<std::string> name;
};

/// "scale.hone" gives scale_hone.
std::string array_name(const EmbedFlags& flags)
{
    if (flags.name && !detail::is_identifier(*flags.name))
        throw InputError(fmt::format("--name takes a name in C, not '{}'", *flags.name));
    std::string name = std::filesystem::path(flags.bundle).filename();
    std::ranges::replace_if(name, std::not_fn(detail::is_word_letter), '_');
    return flags.name.value_or(detail::is_identifier(name) ? name : "bundle_" + name);
}

int embed_bundle(const EmbedFlags& flags)
{
    std::ignore = Bundle::load(flags.bundle);
    const std::string bytes = detail::read_file(flags.bundle);
    // C compilers need not take a string of more than 4,095 characters.
    std::string text =
        fmt::format("/* Written by hone embed. */\n#pragma once\n\nstatic const unsigned char {}[] = {{",
                    array_name(flags));
    for (std::size_t i = 0; i < bytes.size(); ++i)
        text += fmt::format("{}{},", i % 24 == 0 ? "\n    " : "", static_cast<unsigned char>(bytes[i]));
    write_product(flags.output, text + "\n};\n", {.campaign = flags.bundle});
    return exit_done;
}

}  // namespace

void add_embed(Subcommand& hone)
{
    const auto flags = std::make_shared<EmbedFlags>();
    Subcommand command =
        hone.add("embed", "Write a bundle as an array in a header, to compile into a program");
    command.option("bundle", "FILE", flags->bundle, "What hone export --format bundle wrote");
    command.require("bundle");
    command.option("-o,--output", "FILE", flags->output, "Where to write; standard output by default");
    command.option("--name", "NAME", flags->name, "The array's; by default the file's, as in scale_hone");
    command.on_run([flags] { return embed_bundle(*flags); });
}

}  // namespace hone::cli
