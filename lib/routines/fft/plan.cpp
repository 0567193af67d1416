#include "routines/fft/plan.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "backend/driver.hpp"
#include "base/rounding.hpp"
#include "routines/fft/programs.hpp"
#include "routines/fft/reference.hpp"

namespace hone::detail {
namespace {

Bytes complex_bytes(DataType type, std::complex<long double> value)
{
    ComplexTable table{type};
    table.add(value);
    return std::move(table.bytes);
}

class FftAssembler {
public:
    FftAssembler(const FftPlanner& planner, const FftConfig& config)
        : planner_(planner), problem_(planner.problem()), layouts_(planner.layouts()),
          device_(planner.device()), config_(config), type_(problem_.type()),
          programs_(type_, device_, planner.is_for_call())
    {
    }

    Plan assemble() &&
    {
        add_first_arguments();
        const std::vector<FftPhase> phases = fft_phases(problem_, config_);
        has_one_step_ = phases.size() == 1 && phases[0].steps.size() == 1;
        for (const FftPhase& phase : phases) {
            const std::size_t first = plan_.launches.size();
            // The spectrum on its way to a real signal does not fit in y.
            ends_in_y_ = !problem_.is_inverse || &phase == &phases.back();
            add_phase(phase);
            if (problem_.is_inverse) {
                plan_.launches[first].arguments[load_position] = conjugated_;
                plan_.launches.back().arguments[load_position + 1] = conjugated_;
            }
        }
        plan_.launches.front().arguments[load_position] = fft_load_factor;
        plan_.launches.back().arguments[load_position + 1] = fft_store_factor;
        std::move(programs_).finish(plan_);
        return std::move(plan_);
    }

private:
    static constexpr std::size_t load_position = 4;

    /// Where a step is in its phase.
    struct Position {
        bool is_first = false, is_last = false;
    };

    void add_first_arguments()
    {
        const std::uint64_t x_offset =
            add_array({.name = "x", .type = problem_.x_type(), .shape = problem_.x_shape()}, layouts_.x);
        const std::uint64_t y_offset = add_array(
            {.name = "y", .type = problem_.y_type(), .shape = problem_.y_shape(), .role = Role::output},
            layouts_.y);
        add_factor("load_factor", fft_factor(problem_, fft_load_factor));
        add_factor("store_factor", fft_factor(problem_, fft_store_factor));
        if (layouts_.has_offset()) {
            plan_.add_argument(value_argument("x_offset", {Scalar::u64}, x_offset));
            plan_.add_argument(value_argument("y_offset", {Scalar::u64}, y_offset));
            no_offset_ = plan_.add_argument(value_argument("no_offset", {Scalar::u64}, std::uint64_t{0}));
        }
        unchanged_ = add_factor("unchanged", complex_bytes(type_, {1, 1}));
        conjugated_ = add_factor("conjugated", complex_bytes(type_, {1, -1}));
    }

    /// Gives the offset of its first element, in real numbers.
    std::uint64_t add_array(Argument array, const FftLayout& layout)
    {
        const FftSpan span = span_of(array.shape, layout.strides);
        if (layout.strides != dense_strides(array.shape))
            array.shape = {span.size};
        return span.before * plan_.arguments[plan_.add_argument(std::move(array))].type.lanes;
    }

    std::size_t add_factor(std::string name, Bytes value)
    {
        return plan_.add_argument(
            {.name = std::move(name), .kind = ArgumentKind::value, .type = type_, .value = std::move(value)});
    }

    std::size_t add_table(ComplexTable table)
    {
        // One element would be read as a fill.
        table.bytes.resize(std::max(table.bytes.size(), 2 * type_.size_bytes()));
        const auto known = std::ranges::find(plan_.arguments, table.bytes, &Argument::value);
        if (known != plan_.arguments.end())
            return known - plan_.arguments.begin();
        return plan_.add_argument({.name = fmt::format("table_{}", plan_.launches.size()),
                                   .type = type_,
                                   .shape = {table.size()},
                                   .role = Role::scratch,
                                   .value = std::move(table.bytes)});
    }

    [[nodiscard]] bool is_in_scratch() const { return source_ != fft_x && source_ != fft_y; }

    /// Scratch memory other than that which holds the data.
    std::size_t spare_scratch(std::uint64_t elements)
    {
        const std::size_t which = is_in_scratch() && source_ == scratch_[0] ? 1 : 0;
        if (which == scratch_.size())
            scratch_.push_back(plan_.add_argument(
                {.name = fmt::format("work_{}", which), .type = type_, .shape = {0}, .role = Role::scratch}));
        std::uint64_t& size = plan_.arguments[scratch_[which]].shape[0];
        size = std::max(size, elements);
        return scratch_[which];
    }

    /// Where a pass writes. Since x may be y, only scratch memory is known to differ from either.
    std::size_t target_of(const FftPass& pass, const FftPhase& phase, Position position)
    {
        const bool can_overwrite = pass.rest() == 1;
        const bool fits_y = ends_in_y_ && !is_padded_ && (position.is_last || !phase.is_real());
        if (fits_y && (can_overwrite || is_in_scratch()))
            return fft_y;
        return can_overwrite && is_in_scratch() ? source_ : spare_scratch(pass.lines * pass.length());
    }

    [[nodiscard]] FftView view_of(std::size_t array, const FftPhase& phase, FftForm form) const
    {
        if (array == fft_x || array == fft_y)
            return FftView::of(phase, form, array == fft_x ? layouts_.x : layouts_.y);
        return FftView::of(
            phase, form, {dense_strides(form == FftForm::complex ? phase.shape : problem_.spectrum_shape())});
    }

    [[nodiscard]] std::size_t offset_of(std::size_t array) const
    {
        if (array == fft_x && layouts_.x.has_offset)
            return fft_x_offset;
        return array == fft_y && layouts_.y.has_offset ? std::size_t{fft_y_offset} : no_offset_;
    }

    [[nodiscard]] bool is_plain(std::size_t array, const FftPhase& phase, FftForm form) const
    {
        return offset_of(array) == no_offset_ && view_of(array, phase, form).is_plain();
    }

    Launch& launch(Launch sized, std::size_t target, ComplexTable table, std::uint64_t count)
    {
        const std::size_t counted =
            plan_.add_argument(value_argument(fmt::format("count_{}", plan_.launches.size()), {Scalar::u32},
                                              static_cast<std::uint32_t>(count)));
        sized.arguments = {std::exchange(source_, target),
                           target,
                           add_table(std::move(table)),
                           counted,
                           unchanged_,
                           unchanged_};
        return plan_.launches.emplace_back(std::move(sized));
    }

    /// An application waits for the build of an untuned plan, and unrolling can double that time. It pays
    /// only for one pass over short lines, most of which is moving them.
    [[nodiscard]] bool may_unroll(const FftPass& pass) const
    {
        return !planner_.is_for_call() || config_ != default_fft_config(problem_, device_) ||
               (has_one_step_ && pass.padded == pass.length() && pass.length() <= 256);
    }

    void add_phase(const FftPhase& phase)
    {
        for (const FftStep& step : phase.steps) {
            const Position position{&step == &phase.steps.front(), &step == &phase.steps.back()};
            if (const auto* pass = std::get_if<FftPass>(&step))
                add_pass(*pass, target_of(*pass, phase, position), phase, position);
            else
                add_convolution_step(std::get<FftWeighing>(step), phase, position);
        }
    }

    void add_pass(FftPass pass, std::size_t target, const FftPhase& phase, Position position)
    {
        FftView x = view_of(source_, phase, position.is_first ? phase.reads : FftForm::complex);
        FftView y = view_of(target, phase, position.is_last ? phase.writes : FftForm::complex);
        // Gathering lanes in every leg would take long to compile.
        pass.loads_apart = config_.lanes > 1 && !x.is_plain();
        pass.stores_apart = (config_.lanes > 1 && !y.is_plain()) || y.form == FftForm::tangled;
        const FftTile tile = fft_tile(pass, config_, type_.size_bytes(), device_);
        // A view has no such loop, but is slower.
        if (miscompiles_lane_loops(device_) && pass.lines % tile.lines != 0)
            for (const auto& [view, inner] : {std::pair{&x, pass.in_inner}, {&y, pass.out_inner}})
                if (view->is_plain() && inner % tile.lanes != 0)
                    *view = FftView::forced(pass, inner);
        const bool is_bluestein = pass.padded != pass.length();
        ComplexTable table{type_};
        if (is_bluestein)
            for (const Bytes& part : planner_.chirp_tables(pass.length(), pass.padded))
                table.add(part);
        // Warps are given registers four at a time.
        const bool limits_registers = is_bluestein && config_.registers * round_up(tile.items, 128) <= 65536;
        const std::array offsets{offset_of(source_), offset_of(target)};
        const bool takes_offsets = offsets != std::array{no_offset_, no_offset_};
        Launch sized =
            programs_.add({pass, tile, x, y, config_.twiddles, limits_registers ? config_.registers : 0,
                           takes_offsets, may_unroll(pass)},
                          table);
        sized.global = {divide_up(pass.lines, tile.lines) * tile.items};
        sized.local = {tile.items};
        Launch& added = launch(std::move(sized), target, std::move(table), pass.lines);
        if (takes_offsets)
            added.arguments.insert(added.arguments.end(), offsets.begin(), offsets.end());
    }

    /// A weighing takes only dense complex arrays, so a pass of length 1 copies any other.
    void add_convolution_step(const FftWeighing& weighing, const FftPhase& phase, Position position)
    {
        using enum FftWeighing::Kind;
        const FftPass copy{.lengths = {1}, .lines = element_count(phase.shape)};
        const std::uint64_t count = weighing.out_length() * weighing.lines;
        is_padded_ = weighing.kind != cut;
        if (weighing.kind == pad && !is_plain(source_, phase, phase.reads))
            add_pass(copy, spare_scratch(copy.lines), phase, {.is_first = position.is_first});
        const bool reaches_y = weighing.kind == cut && ends_in_y_;
        if (reaches_y && is_plain(fft_y, phase, phase.writes))
            return add_weighing(weighing, fft_y);
        add_weighing(weighing, weighing.kind == convolve ? source_ : spare_scratch(count));
        if (reaches_y)
            add_pass(copy, fft_y, phase, {.is_last = position.is_last});
    }

    /// The way back from the convolution is a forward transform between two conjugations.
    void add_weighing(const FftWeighing& weighing, std::size_t target)
    {
        using enum FftWeighing::Kind;
        const auto& [kind, axis, padded, lines] = weighing;
        const std::uint64_t count = weighing.out_length() * lines;
        const std::uint64_t items = std::min<std::uint64_t>(max_fft_items(device_), 256);
        Launch sized = programs_.add(weighing, items);
        sized.global = {round_up(count, items)};
        sized.local = {items};
        Launch& added =
            launch(std::move(sized), target,
                   {type_, planner_.chirp_tables(axis.length, padded)[kind == convolve ? 1 : 0]}, count);
        if (kind != pad)
            added.arguments[load_position + (kind == convolve ? 1 : 0)] = conjugated_;
    }

    const FftPlanner& planner_;
    const FftProblem& problem_;
    const FftLayouts& layouts_;
    const Device& device_;
    const FftConfig& config_;
    DataType type_;
    FftPrograms programs_;
    Plan plan_;
    std::size_t unchanged_ = 0, conjugated_ = 0, no_offset_ = 0;
    std::size_t source_ = fft_x;  ///< where the data is after the steps so far
    std::vector<std::size_t> scratch_;
    bool has_one_step_ = false;
    bool ends_in_y_ = true;   ///< the present phase does
    bool is_padded_ = false;  ///< so the data does not fit in y
};

}  // namespace

Bytes fft_factor(const FftProblem& problem, FftArgument which)
{
    const long double scale = which == fft_store_factor ? problem.scale() : 1;
    return complex_bytes(problem.type(), {scale, problem.is_inverse ? -scale : scale});
}

Plan FftPlanner::plan(const FftConfig& config) const
{
    if (const std::scoped_lock lock(mutex_); last_plan_ && last_plan_->first == config)
        return last_plan_->second;
    Plan plan = FftAssembler(*this, config).assemble();
    if (const std::scoped_lock lock(mutex_); is_for_call_)
        last_plan_.emplace(config, plan);
    return plan;
}

const std::array<Bytes, 2>& FftPlanner::chirp_tables(std::uint64_t length, std::uint64_t padded) const
{
    const std::scoped_lock lock(mutex_);
    if (const auto known = chirps_.find(length); known != chirps_.end())
        return known->second;
    const std::vector<std::complex<long double>> chirp = chirp_of(length);
    ComplexTable table{problem_.type()};
    for (const std::complex<long double>& value : chirp)
        table.add(value);
    table.bytes.resize(padded * table.type.size_bytes());
    return chirps_[length] = {std::move(table.bytes), chirp_spectrum(chirp, padded, table.type).bytes};
}

}  // namespace hone::detail
