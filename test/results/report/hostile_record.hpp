#pragma once

#include <string>
#include <vector>

#include "results/store/record.hpp"
#include "support/stored_results.hpp"

namespace hone::detail {

/// Text that breaks out of HTML, XML, JSON, CSV, C and a shell, unless it is escaped.
inline const std::string hostile_text =
    "=1+1,\"'</script><img src=x.png onerror=document.title=1><!-- ]]> &amp; */ ?\?/ $(echo x) `echo x` \\";

/// 60 results: `block` from 1 to 30, with the time (31 - block) * (1 or 2), and a failure for each seventh.
inline ProblemRecord hostile_record(int n = 1)
{
    ProblemInfo info = example_problem(n);
    info.name = info.device.name = info.device.driver = hostile_text;
    info.variables.set(hostile_text, hostile_text);
    info.metric_names = {hostile_text};
    info.objectives = {{"time"}, {hostile_text}};
    ProblemRecord record{.info = info};
    for (int block = 1; block <= 30; ++block) {
        for (const int mode : {1, 2}) {
            Outcome outcome = timed((31 - block) * mode * n);
            outcome.metrics.set(hostile_text, block);
            if (block % 7 == 0)
                outcome = failure(mode == 1 ? Status::compile_error : Status::incorrect,
                                  hostile_text + "\n\x1b[31m\xff\xed\xa0\x80" + '\0');
            outcome.costs = costs_of(outcome, info.objectives);
            record.results.push_back({{{"block", block}, {"__proto__", mode == 1 ? hostile_text : "plain"}},
                                      outcome,
                                      1,
                                      100.0 * block});
        }
    }
    return record;
}

}  // namespace hone::detail
