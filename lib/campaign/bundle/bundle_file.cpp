#include <charconv>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "campaign/bundle/bundle.hpp"
#include "campaign/yaml/campaign_yaml.hpp"
#include "results/store/encoding.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view bundle_mark = "hone-bundle ";
constexpr std::uint64_t bundle_version = 1;

/// A line of JSON that tells what follows and how long that is.
std::string bundle_part(Json heading, std::string_view content)
{
    heading["bytes"] = content.size();
    return fmt::format("{}\n{}\n", dump(heading), content);
}

std::string_view take_line(std::string_view& text)
{
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
}

/// What follows the first line, once that has vouched for it.
std::string_view checked_body(std::string_view text, const std::string& name)
{
    if (!text.starts_with(bundle_mark))
        throw InputError(fmt::format("{} is {}; 'hone export CAMPAIGN --format bundle' writes one", name,
                                     text.empty() ? "empty, and so no bundle" : "not a Hone bundle"));
    const std::vector<std::string> words = split(take_line(text), ' ');
    std::uint64_t version = 0;
    std::from_chars(words[1].data(), words[1].data() + words[1].size(), version);
    if (version > bundle_version)
        throw InputError(
            fmt::format("{} is a bundle of version {}, and Hone {} reads version {}; upgrade Hone, "
                        "or export the bundle again with this one",
                        name, version, HONE_VERSION, bundle_version));
    // An editor may add a last newline or take it away, and a C string ends in a zero.
    text = text.substr(0, text.find_last_not_of(std::string_view("\n\0", 2)) + 1);
    if (words.size() != 3 || words[1] != std::to_string(bundle_version) || words[2] != digest(text))
        throw InputError(fmt::format(
            "{} is damaged: it was cut short or changed after it was exported; export it again", name));
    return text;
}

/// A part that a later release adds to this version of the format is one that may be passed over.
void read_part(const Json& heading, std::string_view content, BundleContent& bundle, const std::string& name)
{
    const auto kind = heading.at("part").get<std::string>();
    if (kind == "campaign") {
        bundle.campaign = content;
        decode(heading.at("required"), bundle.required);
        decode(heading.at("hints"), bundle.hints);
        decode(heading.at("input_sizes"), bundle.input_sizes);
    } else if (kind == "file") {
        bundle.files[heading.at("path").get<std::string>()] = content;
    } else if (kind == "winners") {
        bundle.winners = parse_winners(content, name);
    }
}

}  // namespace

ShippedCampaign BundleContent::shipped(const std::string& name) const
{
    CampaignSpec spec = read_yaml(campaign, name);
    spec.files = std::make_shared<const SourceFiles>(files);
    spec.input_sizes = input_sizes;
    // These would make Hone read files beside the bundle, or run a compiler for the host.
    const auto has_data = [](const spec::Argument& argument) {
        return argument.fill && argument.role.value != Role::scratch;
    };
    if (spec.verify || std::ranges::any_of(spec.arguments, has_data))
        fail_at({.file = name}, "the campaign of a bundle has no data and no reference");
    return {CampaignFile(std::move(spec), {.is_launch_only = true}).for_launch(), required, hints, true};
}

std::string format_bundle(const BundleContent& bundle)
{
    std::string body = bundle_part({{"part", "campaign"},
                                    {"required", encode(bundle.required)},
                                    {"hints", encode(bundle.hints)},
                                    {"input_sizes", encode(bundle.input_sizes)}},
                                   bundle.campaign);
    for (const auto& [path, text] : bundle.files)
        body += bundle_part({{"part", "file"}, {"path", path}}, text);
    body += bundle_part({{"part", "winners"}}, trim(format_winners(bundle.winners)));
    body.pop_back();
    return fmt::format("{}{} {}\n{}\n", bundle_mark, bundle_version, digest(body), body);
}

bool is_bundle_text(std::string_view bytes)
{
    return decode_text(bytes.substr(0, 64)).starts_with(bundle_mark);
}

BundleContent parse_bundle(std::string_view bytes, const std::string& name)
{
    // A checkout on Windows changes the ends of its lines.
    const std::string text = decode_text(bytes);
    BundleContent bundle;
    const auto fail = [&](std::string_view cause) {
        throw InputError(fmt::format("{} is damaged: {}", name, cause));
    };
    try {
        for (std::string_view rest = checked_body(text, name); !rest.empty(); take_line(rest)) {
            const Json heading = Json::parse(take_line(rest), [&](int depth, auto, const Json&) {
                if (depth > 4)
                    fail("a heading is nested too deeply");
                return true;
            });
            if (!heading.at("bytes").is_number_unsigned())
                fail("the length of a part is not a count of bytes");
            const auto size = heading.at("bytes").get<std::size_t>();
            if (size > rest.size())
                fail("a part is cut short");
            read_part(heading, rest.substr(0, size), bundle, name);
            rest.remove_prefix(size);
        }
    } catch (const Json::exception& error) {
        fail(error.what());
    }
    if (bundle.campaign.empty() || winners_of(bundle.winners).empty())
        fail("it has no campaign, or no winner");
    return bundle;
}

}  // namespace hone::detail
