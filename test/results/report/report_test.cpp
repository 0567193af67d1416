#include <cmath>
#include <limits>

#include "base/os/command.hpp"
#include "base/text.hpp"
#include "hostile_record.hpp"
#include "results/report/analysis.hpp"
#include "results/report/comparison.hpp"
#include "results/report/escape.hpp"
#include "results/report/export.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

std::string output_of(const std::vector<std::string>& arguments)
{
    const CommandResult result = run_command({arguments}, 120);
    INFO(result.err);
    REQUIRE(result.exit.is_success());
    return result.out;
}

/// Python's parsers are the judges of what we write. `path` holds the text, and `hostile` the hostile text.
void check_in_python(const std::string& text, const std::string& script)
{
    const ScratchFolder folder;
    const std::string whole = "import sys\npath, hostile = sys.argv[1:]\n" + script + "\nprint('checked')";
    CHECK(output_of({"python3", "-c", whole, folder.write("export", text), hostile_text}) == "checked\n");
}

TEST_CASE("CSV gives every result back, and holds no formula")
{
    check_in_python(format_csv({hostile_record(), hostile_record(2)}), R"(
import csv
rows = list(csv.DictReader(open(path, newline='', encoding='utf-8')))
assert len(rows) == 120
assert not any(cell.startswith(tuple('=+-@')) for row in rows for cell in [*row, *row.values()])
assert rows[0]['campaign'] == rows[0]['__proto__'] == "'" + hostile
assert (rows[61]['n'], rows[61]['block'], rows[61]['time_ms'], rows[61]['metrics.' + hostile]) == ('2', '1', '120', '1.0')
assert (rows[12]['status'], rows[12]['time_ms']) == ('compile_error', ''))");
    CHECK(csv_text("  @SUM(A1)") == "'  @SUM(A1)");
    CHECK(csv_text("\t=1") == "\"'\t=1\"");
    CHECK(csv_text("a-b") == "a-b");
    const ProblemRecord record{.results = {{{{"status", -3}}, timed(1)}}};
    CHECK(format_csv({record}) ==
          "campaign,device,driver,config.status,status,verified,time_ms,message\r\n,,,-3,ok,true,1,\r\n");
}

TEST_CASE("JUnit is well formed whatever the logs hold, and counts the failures")
{
    check_in_python(format_junit({hostile_record()}), R"(
import xml.etree.ElementTree as tree
suite, = tree.parse(path).getroot()
assert [suite.get(key) for key in ('tests', 'failures', 'errors')] == ['60', '4', '4'] and len(suite) == 60
assert suite[0].get('name') == 'block=1, __proto__=' + hostile
assert suite[12].find('error').text == hostile + '\n\ufffd[31m' + 5 * '\ufffd')");
    CHECK(clean_text("\xc3\xa9\xe2\x82\xac\xf0\x9f\x99\x82") == "\xc3\xa9\xe2\x82\xac\xf0\x9f\x99\x82");
    for (const char* bad : {"\xc0\xaf", "\xef\xbf\xbf", "\xf4\x90\x80\x80", "\xe2\x82"})
        CHECK(clean_text(bad).starts_with("\xef\xbf\xbd"));
}

TEST_CASE("JSON holds the winner and every result")
{
    check_in_python(format_json({hostile_record()}), R"(
import json
document, = json.load(open(path, encoding='utf-8'))
assert document['campaign'] == document['device']['name'] == hostile
assert document['best']['config'] == {'block': 30, '__proto__': hostile} and document['best']['time_ms'] == 1
assert len(document['results']) == 60 and document['results'][12]['time_ms'] is None)");
}

TEST_CASE("a shell reads the defines as one word each")
{
    const std::string flags = format_defines({{"a", 64}, {"b", true}, {"c", 2.0}, {"d", hostile_text}});
    CHECK(output_of({"sh", "-c", "printf '%s\\n' " + flags}) ==
          "-Da=64\n-Db=1\n-Dc=2.0\n-Dd=" + hostile_text + "\n");
}

TEST_CASE("headers compile together as C99 and C++ without warnings, and give their winners back")
{
    const ScratchFolder folder;
    const Winner single{.problem = example_problem(),
                        .config = {{"n", -2},
                                   {"N", 0.5},
                                   {"type", "1 + 2"},
                                   {"defines", true},
                                   {"least", std::numeric_limits<std::int64_t>::min()},
                                   {"far", std::numeric_limits<double>::infinity()}}};
    folder.write("one.h", format_c_header({single}));
    folder.write("unused.h", format_c_header({{.problem = {.name = "\xc3\xa9"}}}));
    folder.write("many.h", format_c_header(
                               {*winner_of(hostile_record()), *winner_of(hostile_record(2)), single}, "app"));
    const std::string source = folder.write("main.c", R"(
#include "one.h"
#include "many.h"
#include "unused.h"
#include <stdio.h>
int main(void)
{
    const app_winner *second = app_find(NULL, NULL, app_table[1].variables);
    printf("%d %g %s %d\n", 1-HONE_SCALE_N, HONE_SCALE_N_2, HONE_SCALE_TYPE, HONE_SCALE_DEFINES_2);
    printf("%.36s\n", hone_scale_find("scale", "Acme G1", "n=1024")->defines);
    printf("%d %g %lld %s\n", app_count, second->time_ms, app_get(second, "n")->integer, second->device);
    return app_get(app_find("other", NULL, NULL), "n") || app_get(second, "m");
}
)");
    for (const auto& [language, standard] : {std::pair{"c", "-std=c99"}, {"c++", "-std=c++11"}}) {
        output_of({"cc", "-x", language, standard, "-Wall", "-Wextra", "-Wpedantic", "-Wconversion",
                   "-Wshadow", "-Werror", source, "-o", folder / "main"});
        CHECK(output_of({folder / "main"}) ==
              "3 0.5 1 + 2 1\n-Dn=-2 -DN=0.5 -Dtype=\"1 + 2\" -Ddefi\n3 2 2 " + hostile_text + "\n");
    }
    CHECK_CONTAINS(error_of([&] { (void)format_c_header({single}, "2x"); }), "prefix");
}

TEST_CASE("importance is the share of the variance that a parameter explains")
{
    // log2(time) = 3a + b, with a and b in {0, 1}: their shares are 9/10 and 1/10.
    std::vector<StoredResult> results;
    std::vector<double> times;
    for (int i = 0; i < 2000; ++i) {
        results.push_back({{{"a", 1 - i % 2}, {"b", i / 2 % 2}, {"idle", i / 4}}});
        times.push_back(std::exp2(3 * (i % 2) + i / 2 % 2));
    }
    results.push_back({{{"a", 1}}});
    times.push_back(std::nan(""));
    const auto columns = parameter_columns(results);
    CHECK(Value(columns.at(0).values).to_string() == "[0, 1]");
    CHECK((columns[0].indices[0] == 1 && columns[1].indices.back() == -1));
    CHECK(std::abs(importance_of(columns[0], times) - 0.9) < 0.001);
    CHECK(std::abs(importance_of(columns[1], times) - 0.1) < 0.001);
    CHECK(importance_of(columns[2], times) == 0);
    CHECK(importance_of(columns[0], std::vector(times.size(), 0.1)) == 0);
}

TEST_CASE("failures that differ only in numbers and file names have one cause")
{
    const auto groups = group_failures({
        {{}, failure(Status::compile_error, "warning: x\nerror: /tmp/a_Xy.cl:3:1: no type 'float5'\nmore")},
        {{}, failure(Status::incorrect, "3 of 8 differ: y[2] is -1.5e-3")},
        {{}, timed(1)},
        {{}, failure(Status::incorrect, "7 of 8 differ: y[0] is 2")},
        {{}, failure(Status::compile_error, "<kernel>:9:2: error: no type 'float5'")},
        {{}, failure(Status::compile_error, "<kernel>:9:2: error: no type 'float7'")},
    });
    REQUIRE(groups.size() == 3);
    CHECK(groups[0].headline == "no type 'float5'");
    CHECK(groups[0].results == std::vector<std::size_t>{0, 4});
    CHECK(groups[1].results == std::vector<std::size_t>{1, 3});
}

TEST_CASE("the front takes a finalist's time from the race")
{
    ProblemRecord record = hostile_record();
    CHECK(front_of(record).front() == 58);
    Finalist raced{.config = record.results[1].config, .outcome = record.results[1].outcome};
    raced.outcome.time_ms = 0.5;
    raced.outcome.costs = costs_of(raced.outcome, record.info.objectives);
    record.ranking = {raced};
    CHECK(front_of(record) == std::vector<std::size_t>{1});
    CHECK_CONTAINS(format_html({record}),
                   R"("front":[1],"raced":[{"row":1,"values":[0.5,1.0]}],"provisional":[1])");
}

TEST_CASE("a resumed run continues the clock of the one before")
{
    CHECK(arrival_times({{{}, {}, 1, 10}, {{}, {}, 1, 30}, {{}, {}, 4, 5}}) == std::vector{10.0, 30.0, 35.0});
}

TEST_CASE("a change counts only beyond both the margin and the noise")
{
    const auto side = [](double time_ms, double noise_ms) {
        const Winner winner{.time_ms = time_ms, .interval_ms = {time_ms - noise_ms, time_ms + noise_ms}};
        return WinnerEntry{example_problem(), time_ms > 0 ? std::optional(winner) : std::nullopt};
    };
    const auto change = [](const WinnerEntry& before, const WinnerEntry& after) {
        return compare_entries({before}, {after}, 0.03).at(0).change;
    };
    CHECK(change(side(100, 1), side(104, 1)) == Change::slower);
    CHECK(change(side(104, 1), side(100, 1)) == Change::faster);
    CHECK(change(side(100, 0), side(102, 0)) == Change::same);
    CHECK(change(side(100, 6), side(110, 6)) == Change::same);
    CHECK(change(side(100, 0), side(0, 0)) == Change::broken);
    CHECK(change(side(0, 0), side(100, 0)) == Change::fixed);
    CHECK(change(side(0, 0), side(0, 0)) == Change::failing);
    CHECK(change(side(100, 0), {example_problem(4096)}) == Change::only_old);
}

}  // namespace
}  // namespace hone::detail
