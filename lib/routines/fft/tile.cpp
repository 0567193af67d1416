#include "routines/fft/tile.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>

#include "base/rounding.hpp"

namespace hone::detail {
namespace {

constexpr std::uint64_t warp_items = 32;
constexpr std::uint64_t bank_row_bytes = 128;
constexpr std::uint64_t max_banks = bank_row_bytes / 8;  ///< for the smallest complex numbers

/// The fewest radices up to `most`, as even as can be, the largest first. A larger prime is its own radix.
Shape radices_of(std::uint64_t length, std::uint64_t most)
{
    if (length == 1)
        return {};
    const auto cost = [](const Shape& radices) {
        return std::pair(radices.size(), std::reduce(radices.begin(), radices.end()));
    };
    // Some radix holds the largest prime.
    const std::uint64_t prime = prime_factors(length).back();
    Shape best;
    for (std::uint64_t radix = prime; radix <= std::max(most, prime); radix += prime) {
        if (length % radix != 0)
            continue;
        Shape radices = radices_of(length / radix, most);
        radices.push_back(radix);
        if (best.empty() || cost(radices) < cost(best))
            best = std::move(radices);
    }
    std::ranges::sort(best, std::greater());
    return best;
}

/// A digit of the tile's index. Along an axis, its weight in the input differs from that in the result.
struct TileDigit {
    std::uint64_t base = 1;
    std::uint64_t line = 0;
    std::uint64_t in_place = 0, out_place = 0;
    std::uint64_t axis_step = 0;  ///< places from one element of its axis to the next
    std::uint64_t padding = 0;    ///< slots added to its step
};

/// A stage whose work-items have no order yet.
struct StageOutline {
    FftActions actions;
    std::optional<std::size_t> digit;  ///< none if it only moves data
};

class TileDesigner {
public:
    TileDesigner(const FftPass& pass, const FftConfig& config, std::uint64_t element_bytes,
                 const Device& device)
        : pass_(pass), config_(config), element_bytes_(element_bytes), device_(device)
    {
    }

    FftTile design() &&
    {
        choose_lines();
        list_digits();
        outline_stages();
        if (config_.padding != 0 && outlines_.size() > 1)
            pad();
        for (const StageOutline& outline : outlines_)
            tile_.stages.push_back(simplified(best_stage(outline)));
        tile_.slots = outlines_.size() > 1 ? slot_steps().back() : 1;
        choose_items();
        return std::move(tile_);
    }

private:
    [[nodiscard]] bool is_serial() const { return config_.lanes > 1; }

    /// The side with fewer neighbouring lines, unless it has none.
    [[nodiscard]] std::uint64_t narrow_inner() const
    {
        return pass_.out_inner > 1 ? pass_.out_inner : pass_.in_inner;
    }

    void choose_lines()
    {
        tile_.lanes = std::min(config_.lanes, std::bit_ceil(pass_.lines));
        const std::uint64_t room = (config_.local_kib << 10) / element_bytes_ / pass_.padded;
        // A second group on each compute unit is worth half of the columns.
        const std::uint64_t columns = std::min(pass_.in_inner, config_.columns);
        const std::uint64_t least = 2 * columns <= room ? columns : min_fft_lines(config_, pass_.in_inner);
        const std::uint64_t share = divide_up(pass_.lines, std::max<std::uint64_t>(device_.compute_units, 1));
        const std::uint64_t wanted = std::min((config_.tile + pass_.padded / 2) / pass_.padded, share);
        std::uint64_t lines = std::max(std::min(std::max(wanted, least), room), tile_.lanes);
        if (tile_.lanes > 1)
            lines -= lines % tile_.lanes;
        else if (narrow_inner() == 1 && lines >= 8)  // so that tiles of odd lines start on a sector
            lines -= lines % (lines >= 2 * warp_items ? warp_items : 4);
        else if (narrow_inner() <= lines)
            lines -= lines % narrow_inner();
        else
            lines = std::bit_floor(lines);
        tile_.lines = lines;
    }

    /// Elements from one value of a digit to the next, in x or in y.
    [[nodiscard]] std::uint64_t distance(const FftDigit& digit, std::uint64_t inner) const
    {
        return digit.line / inner * pass_.padded * inner + digit.line % inner + digit.place * inner;
    }

    /// In the order of x, the fastest first, which is also that of the tile.
    void list_digits()
    {
        const std::uint64_t near = tile_.lanes == 1 && narrow_inner() <= tile_.lines ? narrow_inner() : 1;
        digits_ = {{near, 1}, {tile_.lines / tile_.lanes / near, tile_.lanes * near}};
        std::uint64_t axis_step = pass_.padded;
        for (const std::uint64_t length : pass_.lengths.size() == 1 ? Shape{pass_.padded} : pass_.lengths) {
            std::uint64_t in_place = axis_step;
            axis_step /= length;
            std::uint64_t out_place = axis_step;
            for (const std::uint64_t radix : radices_of(length, config_.radix)) {
                digits_.push_back({radix, 0, in_place /= radix, out_place, axis_step});
                out_place *= radix;
            }
        }
        std::erase_if(digits_, [](const TileDigit& digit) { return digit.base == 1; });
        std::ranges::stable_sort(digits_, {}, [&](const TileDigit& digit) {
            return distance({.line = digit.line, .place = digit.in_place}, pass_.in_inner);
        });
    }

    /// One for each digit, and then the size of the tile.
    [[nodiscard]] Shape slot_steps() const
    {
        Shape steps;
        steps.reserve(digits_.size() + 1);
        std::uint64_t step = 1;
        for (const TileDigit& digit : digits_) {
            steps.push_back(step += digit.padding);
            step *= digit.base;
        }
        steps.push_back(step);
        return steps;
    }

    void outline_stages()
    {
        for (std::size_t digit = digits_.size(); digit-- > 0;)
            if (digits_[digit].line == 0)
                outlines_.push_back({.digit = digit});
        if (outlines_.empty())
            outlines_.emplace_back();
        // The slowest axis both begins and ends, since its legs leave the longest runs to the work-items.
        const auto is_slowest = [&](const StageOutline& outline) {
            return digits_[*outline.digit].axis_step == digits_[*outlines_[0].digit].axis_step;
        };
        std::stable_partition(outlines_.begin() + 1, outlines_.end(), std::not_fn(is_slowest));
        if (pass_.padded != pass_.length()) {
            outlines_.back().actions = {.convolves = true};
            for (std::size_t i = outlines_.size() - 1; i-- > 0;)
                outlines_.push_back({{.merges = true}, outlines_[i].digit});
        }
        outlines_.front().actions.is_first = outlines_.back().actions.is_last = true;

        if (pass_.loads_apart || needs_mover(outlines_.front(), &FftActions::loads, pass_.in_inner))
            outlines_.emplace(outlines_.begin());
        outlines_.front().actions.loads = true;
        if (pass_.stores_apart || needs_mover(outlines_.back(), &FftActions::stores, pass_.out_inner))
            outlines_.emplace_back();
        outlines_.back().actions.stores = true;
    }

    /// Whether a stage of its own should move the data, rather than this one's butterflies.
    [[nodiscard]] bool needs_mover(StageOutline outline, bool FftActions::* access, std::uint64_t inner) const
    {
        // Gathering lanes in every leg would take long to compile.
        if (inner % tile_.lanes != 0)
            return true;
        StageOutline mover;
        outline.actions.*access = mover.actions.*access = true;
        const std::uint64_t direct = run_length(stage_of(outline), inner);
        return direct * element_bytes_ < config_.min_run && direct < run_length(stage_of(mover), inner);
    }

    /// How many neighbouring elements of global memory the first work-items of a stage touch.
    [[nodiscard]] std::uint64_t run_length(const FftStage& stage, std::uint64_t inner) const
    {
        std::uint64_t run = tile_.lanes;
        for (const FftDigit& digit : stage.walk) {
            if (distance(digit, inner) != run)
                break;
            run *= digit.base;
        }
        return run;
    }

    /// Its work-items follow global memory if it goes there, and else the tile.
    [[nodiscard]] FftStage stage_of(const StageOutline& outline) const
    {
        const FftActions& actions = outline.actions;
        // The convolution puts the digits back in their first order.
        const bool is_reversed = pass_.padded != pass_.length()
                                     ? actions.convolves
                                     : !actions.loads && (actions.stores || actions.is_last);
        const TileDigit own = outline.digit ? digits_[*outline.digit] : TileDigit{.axis_step = 1};
        const Shape slots = slot_steps();
        FftStage stage{.actions = actions,
                       .legs = {.place = pass_.padded},
                       .turns = std::max<std::uint64_t>(own.in_place / own.axis_step, 1)};
        stage.walk.reserve(digits_.size());
        for (std::size_t i = 0; i < digits_.size(); ++i) {
            const TileDigit& digit = digits_[i];
            const bool is_lower = digit.axis_step == own.axis_step && digit.in_place < own.in_place;
            (outline.digit == i ? stage.legs : stage.walk.emplace_back()) = {
                digit.base, slots[i], digit.line, is_reversed ? digit.out_place : digit.in_place,
                is_lower ? digit.in_place / digit.axis_step : 0};
        }
        if (actions.stores && !actions.loads)
            std::ranges::stable_sort(stage.walk, {},
                                     [&](const FftDigit& digit) { return distance(digit, pass_.out_inner); });
        return stage;
    }

    /// The mean number of turns that local memory takes to serve one row of its banks.
    [[nodiscard]] double conflicts(const FftStage& stage) const
    {
        const std::uint64_t banks = bank_row_bytes / element_bytes_;
        const std::uint64_t sampled = std::min<std::uint64_t>(stage.butterflies(), 8 * banks);
        std::array<std::uint8_t, 8 * max_banks> bank_of{};
        std::uint64_t known = 1;
        for (const FftDigit& digit : stage.walk) {
            const std::uint64_t step = known, end = std::min(known * digit.base, sampled);
            for (; known < end; ++known)
                bank_of[known] =
                    static_cast<std::uint8_t>((bank_of[known - step] + digit.slot) & (banks - 1));
        }
        std::uint64_t turns = 0;
        for (std::uint64_t first = 0; first < sampled; first += banks) {
            std::array<std::uint8_t, max_banks> hits{};
            for (std::uint64_t item = first; item < std::min(first + banks, sampled); ++item)
                ++hits[bank_of[item]];
            turns += std::ranges::max(hits);
        }
        return static_cast<double>(turns) / static_cast<double>(divide_up(sampled, banks));
    }

    /// A stage that stays in the tile may have any digit as the fastest.
    [[nodiscard]] FftStage best_stage(const StageOutline& outline) const
    {
        const FftStage plain = stage_of(outline);
        FftStage best = plain;
        if (is_serial() || outline.actions.loads || outline.actions.stores)
            return best;
        double least = conflicts(best);
        for (std::size_t fastest = 1; fastest < plain.walk.size() && least > 1; ++fastest) {
            FftStage other = plain;
            const auto chosen = other.walk.begin() + static_cast<std::ptrdiff_t>(fastest);
            std::rotate(other.walk.begin(), chosen, chosen + 1);
            if (const double now = conflicts(other); now < least) {
                least = now;
                best = std::move(other);
            }
        }
        return best;
    }

    [[nodiscard]] bool fits_device() const
    {
        return slot_steps().back() * tile_.lanes * element_bytes_ <= fft_local_limit(device_);
    }

    void pad()
    {
        if (is_serial())
            pad_for_caches();
        else
            pad_for_banks();
    }

    /// Legs that lie a large power of two apart would evict each other.
    void pad_for_caches()
    {
        for (std::size_t i = 0; i < digits_.size(); ++i) {
            digits_[i].padding = slot_steps()[i] % 16 == 0 ? 1 : 0;
            if (!fits_device())
                digits_[i].padding = 0;
        }
    }

    /// Improves one digit's padding at a time. A quarter more memory must save a conflict in one stage.
    void pad_for_banks()
    {
        const auto unpadded = static_cast<double>(slot_steps().back());
        // It gives up once it must pass `bound`, as no stage takes less than one turn.
        const auto cost = [&](double bound) {
            double sum = 3.5 * static_cast<double>(slot_steps().back()) / unpadded;
            for (std::size_t i = 0; i < outlines_.size(); ++i) {
                if (sum + static_cast<double>(outlines_.size() - i) > bound + 1e-9)
                    return bound;
                sum += conflicts(best_stage(outlines_[i]));
            }
            return sum;
        };
        double least = cost(HUGE_VAL);
        for (bool has_improved = true; std::exchange(has_improved, false);) {
            for (std::size_t i = 1; i < digits_.size(); ++i) {
                for (std::uint64_t padding = 0; padding < bank_row_bytes / element_bytes_; ++padding) {
                    const std::uint64_t before = std::exchange(digits_[i].padding, padding);
                    if (const double now = fits_device() ? cost(least) : least; now < least) {
                        least = now;
                        has_improved = true;
                    } else {
                        digits_[i].padding = before;
                    }
                }
            }
        }
    }

    /// Joins digits that count as one in every coordinate that the stage reads, which saves divisions.
    [[nodiscard]] static FftStage simplified(FftStage stage)
    {
        const FftActions& actions = stage.actions;
        const bool is_outer = actions.loads || actions.stores || actions.is_first || actions.is_last;
        std::vector<FftDigit> walk;
        for (FftDigit digit : stage.walk) {
            digit.line = is_outer ? digit.line : 0;
            digit.place = is_outer || actions.convolves ? digit.place : 0;
            const auto continues = [&](std::uint64_t FftDigit::* coordinate) {
                return digit.*coordinate == walk.back().*coordinate * walk.back().base;
            };
            if (!walk.empty() && continues(&FftDigit::slot) && continues(&FftDigit::line) &&
                continues(&FftDigit::place) && continues(&FftDigit::turn))
                walk.back().base *= digit.base;
            else
                walk.push_back(digit);
        }
        stage.walk = std::move(walk);
        return stage;
    }

    void choose_items()
    {
        if (is_serial())
            return;
        std::uint64_t each = config_.item_elements;
        for (const FftStage& stage : tile_.stages)
            each = std::max(each, stage.legs.base);
        // The butterflies of a group, and as much again, must fit in 256 KiB of registers.
        const std::uint64_t most =
            std::min(std::bit_floor((128 << 10) / (each * element_bytes_)), max_fft_items(device_));
        const std::uint64_t wanted = divide_up(tile_.lines * pass_.padded, each);
        tile_.items = std::min(round_up(divide_up(wanted, divide_up(wanted, most)), warp_items), most);
    }

    const FftPass& pass_;
    const FftConfig& config_;
    std::uint64_t element_bytes_;
    const Device& device_;
    FftTile tile_;
    std::vector<TileDigit> digits_;
    std::vector<StageOutline> outlines_;
};

}  // namespace

std::uint64_t FftStage::butterflies() const
{
    std::uint64_t count = 1;
    for (const FftDigit& digit : walk)
        count *= digit.base;
    return count;
}

FftTile fft_tile(const FftPass& pass, const FftConfig& config, std::uint64_t element_bytes,
                 const Device& device)
{
    return TileDesigner(pass, config, element_bytes, device).design();
}

}  // namespace hone::detail
