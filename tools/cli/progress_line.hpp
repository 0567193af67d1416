#pragma once

#include <string>

#include "base/stopwatch.hpp"
#include "hone/tune.hpp"

namespace hone::cli {

/// A search's progress on standard error: one line redrawn on a terminal, and plain lines anywhere else.
class ProgressLine {
public:
    ProgressLine() = default;
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() { erase(); }

    void update(const Progress& progress);
    void notice(const std::string& text);
    /// Ends one problem, so that the next gets its own heading.
    void finish();

private:
    void erase();

    bool has_heading_ = false;
    bool is_drawn_ = false;
    bool has_said_racing_ = false;
    Configuration shown_best_;
    detail::Stopwatch since_shown_;
};

}  // namespace hone::cli
