#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "campaign/bundle/bundle.hpp"
#include "campaign/variables.hpp"
#include "campaign/yaml/campaign_yaml.hpp"

namespace hone::detail {
namespace {

Term term_for(const CampaignSpec& campaign, const std::string& text)
{
    return snippet(campaign.file, text);
}

/// The inputs that have their file's shape. A bundle has no such files, so variables tell their sides.
class FileShapes {
public:
    explicit FileShapes(const CampaignSpec& campaign)
    {
        for (std::size_t index = 0; const spec::Argument& argument : campaign.arguments) {
            if (!argument.shape && argument.fill && argument.role.value != Role::scratch)
                inputs_.push_back(index);
            ++index;
        }
    }

    [[nodiscard]] Variables variables_of(const Reading& reading) const
    {
        Variables all;
        for (const std::size_t index : inputs_)
            for (const auto& [name, side] : sides_of(reading, index))
                all.set(name, side);
        return all;
    }

    void replace_in(CampaignSpec& campaign, Named<std::string>& input_sizes, const Reading& reading) const
    {
        for (const std::size_t index : inputs_) {
            spec::Argument& input = campaign.arguments[index];
            const Variables sides = sides_of(reading, index);
            const std::vector<std::string> names = vector_of(std::views::keys(sides));
            input.shape = Term(input.name,
                               vector_of(names, [&](const auto& name) { return term_for(campaign, name); }));
            for (const auto& [name, side] : sides) {
                if (reading.context.scope.find(name) != nullptr)
                    input.name.fail(fmt::format(
                        "a bundle calls a side of this input '{}', and that name is taken", name));
                campaign.variables.push_back(
                    {term_for(campaign, name), term_for(campaign, literal_of(side))});
            }
            if (const Scope::Meaning* shape = reading.context.scope.find(input.name.text + ".shape"))
                describe_file(input.name.text, sides, std::get<Expression>(*shape).evaluate().as_list(),
                              reading, input_sizes);
        }
    }

private:
    static Variables sides_of(const Reading& reading, std::size_t index)
    {
        const ArgumentDefinition& input = reading.setup.arguments.all[index];
        const Shape shape = input.shape.sizes({}, "a shape");
        Variables sides;
        for (std::size_t axis = 0; axis < shape.size(); ++axis)
            sides.set(input.name() + (shape.size() == 1 ? "_length" : fmt::format("_shape{}", axis)),
                      shape[axis]);
        return sides;
    }

    /// The file may count the lanes of an element too, in its last side or in one more.
    static void describe_file(const std::string& input, const Variables& sides, const Value::List& in_file,
                              const Reading& reading, Named<std::string>& input_sizes)
    {
        std::vector<std::string> names, shape;
        std::int64_t elements = 1;
        for (const auto& [name, side] : sides) {
            if (names.size() < in_file.size())
                shape.push_back(fmt::format("{} * {}", name, in_file[names.size()].as_int() / side.as_int()));
            names.push_back(name);
            elements *= side.as_int();
        }
        if (in_file.size() > shape.size())
            shape.push_back(in_file.back().to_string());
        const std::string length = Scope::length_name(input);
        const Value numbers = std::get<Expression>(*reading.context.scope.find(length)).evaluate();
        input_sizes.set(length, fmt::format("{} * {}", join(names, " * "), numbers.as_int() / elements));
        input_sizes.set(input + ".shape", "[" + join(shape, ", ") + "]");
    }

    std::vector<std::size_t> inputs_;
};

/// With each variable that is swept or was set as a plain one. A swept one has its value in `tuned`.
CampaignSpec without_sweep(const CampaignFile& launch, const Reading& tuned)
{
    CampaignSpec campaign = launch.spec();
    campaign.name = term_for(campaign, launch.name());
    campaign.sweep = {};
    campaign.cases.clear();
    campaign.search = {};
    campaign.measure = {};
    campaign.variables.clear();
    for (const auto& [name, value] : launch.variables().combinations().at(0)) {
        const Value& usual = launch.variables().is_swept(name) ? tuned.variables.at(name) : value;
        campaign.variables.push_back(
            {term_for(campaign, name), tuned.context.sources_of(name).contains(name)
                                           ? term_for(campaign, literal_of(usual))
                                           : spec::find(launch.spec().variables, name)->value});
    }
    return campaign;
}

/// Which variables a call must give, and which nothing in a launch reads.
void sort_variables(BundleContent& bundle, std::vector<std::string> varied, const ProblemInfo& tuned,
                    const std::string& name)
{
    const Reading reading = bundle.shipped(name).file.read_for_launch(tuned.variables, tuned.device);
    const std::set<std::string> read = reading.context.reads_since(reading.first_use);
    for (const auto& [variable, value] : reading.variables)
        if (!std::ranges::includes(read, reading.context.sources_of(variable)))
            bundle.hints.push_back(variable);
    std::erase_if(varied, [&](const std::string& variable) { return !read.contains(variable); });
    bundle.required = std::move(varied);
}

}  // namespace

BundleContent pack_bundle(const CampaignFile& campaign, std::vector<WinnerEntry> winners)
{
    const std::string& name = campaign.spec().file;
    if (campaign.spec().routine)
        fail_at({.file = name}, "a routine's kernels are in the library, so it needs no bundle; export its "
                                "winners, and name that file in its calls or in $HONE_DB");
    const CampaignFile launch = campaign.for_launch();
    const FileShapes shapes(launch.spec());
    const auto read_at = [](const CampaignFile& file, const ProblemInfo& tuned) {
        return file.read_for_launch(tuned.variables, tuned.device);
    };

    BundleContent bundle;
    const Reading first = read_at(launch, winners.at(0).problem);
    CampaignSpec packed = without_sweep(launch, first);
    shapes.replace_in(packed, bundle.input_sizes, first);
    bundle.campaign = write_yaml(without_data(std::move(packed)));

    std::vector<Named<std::string>> launches;
    for (WinnerEntry& entry : winners) {
        const Reading reading = read_at(launch, entry.problem);
        add_files(bundle.files, reading.setup.files());
        launches.push_back(launch_texts(reading.setup));
        const Variables sides = shapes.variables_of(reading);
        if (sides.size() != shapes.variables_of(first).size())
            fail_at({.file = name}, "an input has another number of dimensions at some sizes, and a bundle "
                                    "holds one; choose sizes with --set");
        for (const auto& [side, value] : sides)
            entry.problem.variables.set(side, value);
    }
    bundle.winners = std::move(winners);
    std::vector<std::string> varied = campaign.variables().varied();
    for (const auto& [side, value] : shapes.variables_of(first))
        varied.push_back(side);
    sort_variables(bundle, std::move(varied), bundle.winners[0].problem, name);

    // An application takes the bundle's word that its winners are for its kernels.
    const CampaignFile unpacked = parse_bundle(format_bundle(bundle), name).shipped(name).file;
    for (std::size_t i = 0; i < launches.size(); ++i)
        if (const ProblemInfo& tuned = bundle.winners[i].problem;
            launch_texts(read_at(unpacked, tuned).setup) != launches[i])
            fail_at(
                {.file = name},
                fmt::format("the bundle would not launch what was tuned for {}; is a file included through "
                            "a symbolic link, under two names?",
                            title_of(tuned)));
    return bundle;
}

}  // namespace hone::detail
