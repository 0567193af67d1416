#pragma once

#include <span>

#include "plan/plan.hpp"
#include "space/expr/repeated.hpp"

namespace hone::detail {

/// What a run asks for, one step at a time.
class StepVisitor {
public:
    virtual ~StepVisitor() = default;

    /// Any step but a loop. For a launch whose sizes follow a loop, `sized` has them.
    virtual void visit(const Step& step, const Launch* sized) = 0;
    /// Comes before each round.
    virtual void enter(const Step& /*loop*/) {}
    /// Without a device, a loop whose `until` reads a buffer ends after one round.
    [[nodiscard]] virtual bool has_device() const { return false; }
    /// Gives `until` a part of what the buffer holds now.
    virtual void read(std::size_t /*buffer*/, std::size_t /*offset*/, std::span<std::byte> /*content*/) {}
};

/// Goes through a plan's steps, with its loops and conditions. Its memory does not grow with their rounds.
class StepWalker {
public:
    /// The plan must outlive it.
    explicit StepWalker(const Plan& plan);

    /// From one step up to another, both outside every loop. Throws InputError, which names the round, if an
    /// expression fails.
    void walk(StepVisitor& visitor, std::size_t first, std::size_t end);

    /// A value argument's bytes, as the latest step left them.
    [[nodiscard]] const Bytes& value(std::size_t argument) const { return values_[argument]; }

private:
    using Repeated = std::vector<RepeatedExpression>;

    /// A buffer that `until` reads, and the bytes of it that it can reach.
    struct Watched {
        std::size_t buffer = 0;
        std::size_t offset = 0;
        std::size_t size = 0;
    };

    struct Prepared {
        std::optional<RepeatedExpression> when, items;
        std::vector<Repeated> values;
        Repeated size, local, offset;
        std::optional<Expression> until;
        std::vector<Watched> watched;
    };

    void prepare(const Step& step, std::span<const std::string> loops);
    [[nodiscard]] Watched watch(const Expression& until, const std::string& name);
    void walk_steps(StepVisitor& visitor, std::size_t first, std::size_t end);
    void walk_loop(StepVisitor& visitor, std::size_t index);
    [[nodiscard]] bool has_ended(StepVisitor& visitor, const step::Loop& loop, const Prepared& prepared);
    void compute(const LoopValue& value, Repeated& numbers);
    void resize(const step::Geometry& geometry, Prepared& prepared);
    void evaluate(Repeated& list);
    [[nodiscard]] Configuration round() const;

    const Plan& plan_;
    std::vector<Prepared> prepared_;  ///< by step
    std::vector<Bytes> values_;       ///< by argument
    std::vector<const step::Loop*> loops_;
    std::vector<Value> items_;  ///< of each of those loops, in this round
    std::vector<std::pair<Value, const Expression*>> results_;
    Named<Array> buffers_;
    Launch sized_;
};

/// The index of the step that follows this one and its body.
[[nodiscard]] std::size_t step_after(const Plan& plan, std::size_t step);

/// The buffers and images that a step names. A loop names those of its `until`.
[[nodiscard]] std::vector<std::size_t> memory_of(const Plan& plan, const Step& step);

}  // namespace hone::detail
