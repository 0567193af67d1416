#include "space/expr/watch.hpp"

#include <utility>

namespace hone::detail {
namespace {

thread_local const EvaluationWatch* innermost_watch = nullptr;

}  // namespace

EvaluationWatch::EvaluationWatch(KeepGoing keep_going)
    : keep_going_(std::move(keep_going)), outer_(std::exchange(innermost_watch, this))
{
}

EvaluationWatch::~EvaluationWatch()
{
    innermost_watch = outer_;
}

EvaluationWatch::KeepGoing EvaluationWatch::current()
{
    return innermost_watch != nullptr ? innermost_watch->keep_going_ : [](double) { return true; };
}

void EvaluationWatch::report()
{
    if (innermost_watch != nullptr && !innermost_watch->keep_going_(0))
        throw EvaluationStopped();
}

}  // namespace hone::detail
