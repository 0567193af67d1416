#pragma once

#include "campaign/open_arguments.hpp"

namespace hone::detail {

/// A campaign, and what an application's calls must say about its variables.
struct ShippedCampaign {
    CampaignFile file;                  ///< as `CampaignFile::for_launch` gave it
    std::vector<std::string> required;  ///< the variables that have no default
    std::vector<std::string> hints;  ///< those that only choose a winner, and only in a call that gives them
    bool has_current_winners = false;  ///< every winner that comes with it is known to be for these kernels
};

/// A campaign that is read once for a device and then gives plans at any size, in microseconds.
///
/// Its numeric variables are left open, unless the reading itself depends on them: through the values of a
/// parameter, a type, the layout of a struct or the name of a file. Other values of those need another
/// OpenCampaign, as other text and other flags do. Immutable, and so safe across threads.
class OpenCampaign {
public:
    /// Throws InputError on a change that no variable takes, or a mistake that shows at these values.
    OpenCampaign(ShippedCampaign campaign, const Variables& changes, const Device& device);

    /// Every variable, with the changes that it was made for.
    [[nodiscard]] const Variables& first_variables() const { return first_; }
    /// Every variable, or nothing if this one cannot serve these changes.
    [[nodiscard]] std::optional<Variables> variables_at(const Variables& changes) const;

    [[nodiscard]] const std::shared_ptr<const std::vector<OpenArgument>>& open_arguments() const
    {
        return open_arguments_;
    }

    /// The campaign at one size. The OpenCampaign must outlive it.
    class Size final : public Dispatchable {
    public:
        /// `variables` are what `variables_at` gave.
        Size(const OpenCampaign& campaign, Variables variables)
            : campaign_(campaign), variables_(std::move(variables))
        {
        }

        [[nodiscard]] Configuration defaults() const override;
        [[nodiscard]] Plan plan(const Configuration& values) const override;
        [[nodiscard]] std::optional<std::string> obstacle(const Configuration& values) const override;
        [[nodiscard]] bool has_identity(const Named<std::string>& tuned, bool compares_launch) const override;
        [[nodiscard]] bool can_learn_from(const Variables& /*tuned*/) const override { return true; }
        [[nodiscard]] std::optional<Configuration> adapt(const ProblemInfo& tuned,
                                                         const Configuration& config) const override;

        /// For one that a configuration's plan leaves out.
        [[nodiscard]] Argument resolve(const OpenArgument& argument, const Configuration& values) const;

    private:
        [[nodiscard]] Configuration slots_of(Configuration values) const;

        const OpenCampaign& campaign_;
        Variables variables_;
    };

private:
    [[nodiscard]] Reading read_open(const Reading& plain, const Variables& changes) const;

    ShippedCampaign campaign_;
    Device device_;
    Variables defaults_;  ///< the values without any change, of those variables that are not computed
    Variables first_;
    Named<std::string> identity_;  ///< at the first variables
    Reading reading_;
    Named<Expression> followers_;
    Configuration preferred_;  ///< the default configuration, wherever it is valid
    std::shared_ptr<const std::vector<OpenArgument>> open_arguments_;
};

}  // namespace hone::detail
