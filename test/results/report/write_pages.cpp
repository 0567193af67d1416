// Writes the reports that browser_test.py loads, into the folder that it names.

#include <cstdio>
#include <exception>

#include "base/os/file.hpp"
#include "hostile_record.hpp"
#include "results/report/export.hpp"

namespace hone::detail {
namespace {

ProblemRecord record_of(const std::vector<Outcome>& outcomes)
{
    ProblemRecord record{.info = example_problem()};
    for (int i = 0; i < std::ssize(outcomes); ++i) {
        record.results.push_back(
            {{{"a", i % 10}, {"b", i / 10 % 100}, {"c", i / 1000}}, outcomes[i], 1, 1.0 * i});
        record.results.back().outcome.costs = costs_of(outcomes[i], record.info.objectives);
    }
    return record;
}

void write_pages(const std::filesystem::path& folder)
{
    ProblemRecord hostile = hostile_record();
    hostile.ranking = {{hostile.results[58].config, hostile.results[58].outcome, 0.9, 1.1},
                       {hostile.results[59].config, timed(1.05), 1, 1.2, true, true}};
    hostile.ranking[0].outcome.time_ms = 0.95;
    write_file(folder / "hostile.html", format_html({hostile, hostile_record(2)}));

    write_file(folder / "odd.html",
               format_html({record_of({timed(1)}), record_of({failure(Status::crashed, "")}),
                            record_of(std::vector(30, timed(0))), record_of({timed(1e-9), timed(1e9)}),
                            record_of({timed(0.3), timed(0.1 + 0.2)})}));

    ProblemRecord wide = record_of(std::vector(4, timed(1)));
    wide.info.space = {40, 1024};
    for (std::size_t i = 0; i < wide.results.size(); ++i) {
        wide.results[i].outcome.kernels = {{hostile_text, 1000, 0.75}, {"fill total", 1, 0.25}};
        for (int name = 0; name < 12; ++name)
            wide.results[i].config.set("A_PARAMETER_WITH_A_LONG_NAME_" + std::to_string(name), i);
    }
    write_file(folder / "wide.html", format_html({wide}));

    std::vector<Outcome> many(100'000);
    for (std::size_t i = 0; i < many.size(); ++i)
        many[i].time_ms = static_cast<double>(1 + i * 7919 % many.size());
    write_file(folder / "large.html", format_html({record_of(many)}));
}

}  // namespace
}  // namespace hone::detail

int main(int argc, char** argv)
{
    try {
        hone::detail::write_pages(argc > 1 ? argv[1] : ".");
        return std::fputs(hone::detail::hostile_text.c_str(), stdout) < 0 ? 1 : 0;
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        return 1;
    }
}
