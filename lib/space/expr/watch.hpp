#pragma once

#include <functional>

#include "hone/error.hpp"

namespace hone::detail {

/// An evaluation was ended by its watch. It is no InputError, as the expression is not at fault.
class EvaluationStopped : public Error {
public:
    EvaluationStopped() : Error("the evaluation of an expression was stopped") {}
};

/// While one lives, long evaluations that its thread starts report to it about every million steps.
class EvaluationWatch {
public:
    /// Is told the share of the array that is done, and returns whether to go on. Several threads may call it
    /// at once.
    using KeepGoing = std::function<bool(double share_done)>;

    explicit EvaluationWatch(KeepGoing keep_going);
    ~EvaluationWatch();
    EvaluationWatch(const EvaluationWatch&) = delete;
    EvaluationWatch& operator=(const EvaluationWatch&) = delete;

    /// The function of this thread's innermost watch, or one that always goes on.
    [[nodiscard]] static KeepGoing current();

    /// Asks that function, and throws EvaluationStopped if it says to stop.
    static void report();

private:
    KeepGoing keep_going_;
    const EvaluationWatch* outer_;
};

}  // namespace hone::detail
