#include "cli/progress_line.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/format.h>

#include "base/os/system.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "cli/terminal.hpp"

namespace hone::cli {
namespace {

std::string bar_of(const Progress& progress)
{
    constexpr std::size_t cells = 16;
    if (!progress.budget || progress.is_racing)
        return "";
    const std::size_t full = std::min<std::size_t>(cells, cells * progress.done / *progress.budget);
    return fmt::format("[{}{}] ", std::string(full, '='), std::string(cells - full, ' '));
}

std::string state_of(const Progress& progress)
{
    if (progress.is_racing)
        return "racing the finalists";
    std::string text =
        std::to_string(progress.done) + (progress.budget ? fmt::format("/{}", *progress.budget) : "");
    if (progress.failed > 0)
        text += fmt::format(", {} failed", progress.failed);
    if (progress.remaining_ms && *progress.remaining_ms >= 1000)
        text += fmt::format(", {} left", detail::format_duration(*progress.remaining_ms));
    if (progress.best != nullptr)
        text += fmt::format(", best {} ({})", spell_score(*progress.problem, *progress.best),
                            to_string(progress.best->config));
    return text;
}

}  // namespace

void ProgressLine::update(const Progress& progress)
{
    if (!std::exchange(has_heading_, true)) {
        print_status(fmt::format("Tuning {}: {} configurations\n", title_of(*progress.problem),
                                 spell_count(progress.problem->space)));
        return;
    }
    if (const auto width = detail::terminal_width()) {
        if (is_drawn_ && since_shown_.elapsed_ms() < 80)
            return;
        std::string line = detail::printable(bar_of(progress) + state_of(progress)).substr(0, *width - 1);
        std::ranges::replace(line, '\n', ' ');
        std::fputs(("\r" + line + "\033[K").c_str(), stderr);
        is_drawn_ = true;
    } else {
        const bool is_new_best = progress.best != nullptr && progress.best->config != shown_best_;
        const bool is_news = progress.is_racing ? !std::exchange(has_said_racing_, true)
                                                : is_new_best || (progress.latest != nullptr &&
                                                                  since_shown_.elapsed_ms() > 5000);
        if (!is_news)
            return;
        print_status("  " + state_of(progress) + "\n");
        if (is_new_best)
            shown_best_ = progress.best->config;
    }
    since_shown_ = {};
}

void ProgressLine::notice(const std::string& text)
{
    erase();
    print_note(text);
}

void ProgressLine::finish()
{
    erase();
    has_heading_ = has_said_racing_ = false;
    shown_best_ = {};
}

void ProgressLine::erase()
{
    if (std::exchange(is_drawn_, false))
        std::fputs("\r\033[K", stderr);
}

}  // namespace hone::cli
