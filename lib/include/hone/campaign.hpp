#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hone/export.hpp"
#include "hone/host_array.hpp"
#include "hone/observer.hpp"
#include "hone/value.hpp"

namespace hone {

namespace detail {
struct CampaignState;
}

/// Arrays by the names of their arguments.
using Arrays = Named<HostArray>;

/// Computes what a kernel should: it fills `outputs`, which arrive zeroed or, for inouts, holding their
/// input.
using Reference = std::function<void(const Arrays& inputs, Arrays& outputs)>;

/// What a program puts in place of parts of a campaign.
struct CampaignOptions {
    Variables variables{};  ///< as `--set`
    Arrays inputs{};        ///< in place of fills
    Arrays expected{};      ///< in place of the campaign's reference
    Reference reference{};  ///< likewise; it runs in this process, more than once and on any thread
    std::vector<std::shared_ptr<Observer>> observers{};
    /// For a TunedKernel alone: it cannot be tuned, and the files of its inputs and reference need not exist.
    bool launch_only = false;
};

/// Kernels, their parameters and how to check them. Immutable, and cheap to copy.
class HONE_API Campaign {
public:
    /// Reads a YAML campaign or a T1 file. Throws InputError, with the line and column, on a mistake in it.
    [[nodiscard]] static Campaign load(const std::filesystem::path& path, CampaignOptions options = {});

    /// The files that `yaml` names are found from the working folder.
    [[nodiscard]] static Campaign from_yaml(const std::string& yaml, CampaignOptions options = {});

    [[nodiscard]] const std::string& name() const;

    /// The variables of each problem: one set, or one for each combination of a sweep.
    [[nodiscard]] std::vector<Variables> problems() const;

    /// Whether it sweeps any variable that was not set.
    [[nodiscard]] bool is_sweep() const;

private:
    friend struct detail::CampaignState;
    explicit Campaign(std::shared_ptr<const detail::CampaignState> state) : state_(std::move(state)) {}

    std::shared_ptr<const detail::CampaignState> state_;
};

/// Reads a value as `--set` does: a number, true or false, a list, an expression such as 2**20, or else text.
[[nodiscard]] HONE_API Value parse_value(const std::string& text);

}  // namespace hone
