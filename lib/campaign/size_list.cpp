#include "campaign/size_list.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/csv.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"
#include "campaign/variables.hpp"
#include "results/store/encoding.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view record_mark = R"({"hone_record":)";
constexpr int record_version = 1;

struct MetSize {
    Variables variables;
    double calls = 1;
    int line = 0;
};

std::vector<MetSize> sizes_in_record(const std::string& text, const std::string& file,
                                     const std::string& campaign)
{
    std::vector<MetSize> sizes;
    std::set<std::string> others;
    int number = 0;
    for (const std::string& line : split(text, '\n')) {
        const Location where{.file = file, .line = ++number, .column = 1};
        // A program that is killed can leave a part of a line, which the next program's first then follows.
        const std::string_view whole =
            trim(line).substr(std::min(trim(line).rfind(record_mark), trim(line).size()));
        if (trim(line).empty() || (trim(line).starts_with('{') && !trim(line).ends_with('}')))
            continue;
        try {
            const Json json = Json::parse(whole.empty() ? line : whole, [&](int depth, auto, const Json&) {
                if (depth > 32)
                    fail_at(where, "this line is nested too deeply");
                return true;
            });
            if (json.at("hone_record").get<double>() > record_version)
                fail_at(where, "a later version of Hone wrote this line; upgrade Hone");
            if (const auto name = json.at("campaign").get<std::string>(); name != campaign) {
                others.insert(name);
                continue;
            }
            MetSize& size =
                sizes.emplace_back(MetSize{.calls = json.at("calls").get<double>(), .line = number});
            located(where, "variables", [&] { decode(json.at("variables"), size.variables); });
        } catch (const Json::exception& error) {
            fail_at(where, fmt::format("this is not a line that $HONE_RECORD wrote: {}", error.what()));
        }
    }
    if (sizes.empty() && !others.empty())
        throw InputError(fmt::format("{} has no size of '{}', only of {}", file, campaign,
                                     join(std::vector(others.begin(), others.end()), ", ")));
    return sizes;
}

/// A spreadsheet may have put marks between thousands, and in some countries those are decimal marks.
bool may_have_separator(const std::string& cell, bool is_whole)
{
    if (cell.find_first_not_of("0123456789,.' \xc2\xa0\xe2\x80\xaf") != std::string::npos)
        return false;
    const std::vector<std::string> parts = split(cell, '.');
    return cell.find_first_not_of("0123456789.") != std::string::npos || parts.size() > 2 ||
           (is_whole && parts.size() == 2 && parts[1].size() == 3);
}

Value value_in_cell(const std::string& cell, const Location& where, const Value& usual)
{
    if (usual.is_number() && may_have_separator(cell, usual.is_int()))
        fail_at(where,
                fmt::format("'{}' may have a mark between thousands, or a decimal one; write only digits, "
                            "with a point before any decimals",
                            cell));
    const Value value = located(where, cell, [&] { return parse_value(cell); });
    if (usual.is_number() && !value.is_number())
        fail_at(where, fmt::format("'{}' is not a number", cell));
    // A spreadsheet writes 1024 as 1024.0 in a column with a format, and 1234567 as 1.23E+06 in a narrow one.
    if (usual.is_int() && contains(cell, "E+"))
        fail_at(where,
                fmt::format("'{}' may have lost digits in a spreadsheet; write the whole number", cell));
    const bool is_whole = value.is_float() && std::abs(value.as_float()) < 0x1p53 &&
                          value.as_float() == std::trunc(value.as_float());
    return usual.is_int() && is_whole ? Value(value.as_int()) : value;
}

std::vector<MetSize> sizes_in_csv(const std::string& text, const std::string& file,
                                  const CampaignFile& campaign)
{
    const std::vector<CsvRow> rows = parse_csv(text, file);
    if (rows.empty())
        return {};
    const Variables usual = campaign.variables().combinations().at(0);
    const std::vector<std::string> known = vector_of(std::views::keys(usual));
    const int first_line = rows[0].line;
    const auto names = vector_of(rows[0].cells, [&](const std::string& cell) {
        const auto is_meant = [&](const std::string& name) { return to_lower(name) == to_lower(cell); };
        if (!usual.contains(cell) && std::ranges::count_if(known, is_meant) == 1)
            return *std::ranges::find_if(known, is_meant);
        return !usual.contains(cell) && is_meant("calls") ? "calls" : cell;
    });
    for (const std::string& name : names) {
        const Location where{.file = file, .line = first_line, .column = 1};
        if (!usual.contains(name) && name != "calls")
            fail_at(where,
                    fmt::format("the first line names a variable for each column, and there is no '{}'{}",
                                name,
                                known.empty() ? "; the campaign has none" : suggest_or_list(name, known)));
        if (std::ranges::count(names, name) > 1)
            fail_at(where, fmt::format("two columns are named '{}'", name));
    }
    std::vector<MetSize> sizes;
    for (const auto& [line, cells] : rows | std::views::drop(1)) {
        const Location where{.file = file, .line = line, .column = 1};
        if (cells.size() > names.size())
            fail_at(where, fmt::format("this line has {} values, and the first names {}", cells.size(),
                                       names.size()));
        MetSize& size = sizes.emplace_back(MetSize{.line = line});
        for (std::size_t column = 0; column < names.size(); ++column) {
            const std::string& name = names[column];
            if (column >= cells.size() || cells[column].empty())
                fail_at(where, fmt::format("this line has no value for '{}'", name));
            if (usual.contains(name))
                size.variables.set(name, value_in_cell(cells[column], where, usual.at(name)));
            else
                size.calls = value_in_cell(cells[column], where, 1).as_float();
        }
    }
    return sizes;
}

/// A bundle has variables for the sides of an input that has its file's shape, but a campaign needs the data.
void refuse_file_sides(const Variables& size, const CampaignFile& campaign)
{
    for (const spec::Argument& input : campaign.spec().arguments)
        for (const std::string& side : {input.name.text + "_length", input.name.text + "_shape0"})
            if (!input.shape && input.fill && size.contains(side))
                throw InputError(
                    fmt::format("'{0}' has the shape of its file, so '{1}' cannot be set; tune with data "
                                "of that size, as in --input {0}=FILE",
                                input.name.text, side));
}

double magnitude_of(const Value& value)
{
    if (!value.is_list())
        return value.is_number() && value.as_float() > 1 ? value.as_float() : 1;
    double product = 1;
    for (const Value& item : value.as_list())
        product *= magnitude_of(item);
    return product;
}

}  // namespace

std::string record_line(const std::string& campaign, const Variables& variables, const std::string& device,
                        std::uint64_t calls)
{
    return dump({{"hone_record", record_version},
                 {"campaign", campaign},
                 {"device", device},
                 {"variables", encode(variables)},
                 {"calls", calls}}) +
           "\n";
}

bool is_record_text(std::string_view start)
{
    return start.empty() || contains(start.substr(0, 24), "\"hone_record\"");
}

std::vector<Variables> read_size_list(const std::filesystem::path& path, const CampaignFile& campaign)
{
    const std::string text = decode_text(read_file(path));
    const std::vector<MetSize> met = trim(text).starts_with('{')
                                         ? sizes_in_record(text, path, campaign.name())
                                         : sizes_in_csv(text, path, campaign);
    if (met.empty())
        throw InputError(fmt::format("{} lists no size", path.string()));

    // Nothing has been timed, so the product of the sizes stands for the time of a call.
    std::vector<std::string> factors = campaign.size_variables();
    std::ranges::copy(campaign.loop_variables(), std::back_inserter(factors));
    std::vector<std::pair<double, Variables>> costed;
    std::map<std::string, std::size_t> places;
    for (const auto& [variables, calls, line] : met) {
        const auto [place, is_new] = places.try_emplace(key_of(variables), costed.size());
        if (is_new) {
            located({.file = path, .line = line, .column = 1}, "this size", [&, &given = variables] {
                refuse_file_sides(given, campaign);
                campaign.variables().check_settable(given);
            });
            costed.emplace_back(0, variables);
        }
        double cost = calls;
        for (const auto& [name, value] : variables)
            cost *= std::ranges::count(factors, name) > 0 ? magnitude_of(value) : 1;
        costed[place->second].first += cost;
    }
    std::ranges::stable_sort(costed, std::greater{}, &decltype(costed)::value_type::first);
    return vector_of(std::views::values(costed));
}

}  // namespace hone::detail
