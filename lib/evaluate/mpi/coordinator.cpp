#include "evaluate/mpi/coordinator.hpp"

#include <algorithm>
#include <random>

#include <fmt/format.h>

#include "evaluate/mpi/rank_evaluator.hpp"
#include "evaluate/worker/wire_types.hpp"

namespace hone::detail {
namespace {

class RankDeviceSet : public DeviceSet {
public:
    RankDeviceSet(Coordinator& coordinator, std::vector<RankProfile> profiles,
                  std::optional<std::size_t> compilers)
        : coordinator_(coordinator), profiles_(std::move(profiles)), compilers_(compilers)
    {
    }

    std::vector<Device> models() const override
    {
        std::vector<Device> all;
        for (const RankProfile& profile : profiles_)
            all.insert(all.end(), profile.devices.begin(), profile.devices.end());
        return models_among(all);
    }

    std::unique_ptr<Evaluator> open(const Device& model) override
    {
        Division division = divide(profiles_, model, fmt::format("{:08x}", std::random_device()()));
        for (RankShare& share : division.shares)
            share.compilers = compilers_.value_or(share.compilers);
        for (std::size_t rank = 0; rank < profiles_.size(); ++rank)
            if (const auto& trouble = profiles_[rank].trouble)
                division.notices.push_back(fmt::format("rank {} on {} takes no part: {}", rank,
                                                       profiles_[rank].host, trouble->message));
        return make_rank_evaluator(coordinator_, profiles_, std::move(division));
    }

private:
    Coordinator& coordinator_;
    std::vector<RankProfile> profiles_;
    std::optional<std::size_t> compilers_;
};

}  // namespace

Coordinator::Coordinator(Transport& transport, RankMachine machine)
    : transport_(transport), machine_(std::move(machine)), is_greeted_(transport.place().size)
{
}

void Coordinator::send_to_all(const Directive& directive)
{
    const auto bytes = pack(directive);
    for (int rank = 1; rank < transport_.place().size; ++rank)
        transport_.send(rank, bytes);
}

std::optional<std::pair<int, Answer>> Coordinator::poll()
{
    while (auto letter = transport_.poll()) {
        if (!is_greeted_[letter->sender]) {
            is_greeted_[letter->sender] = true;
            if (letter->bytes != *packed_version())
                throw InputError(fmt::format("rank {} runs another version of Hone than rank 0's {}",
                                             letter->sender, HONE_VERSION));
            continue;
        }
        auto answer = wire::decode<Answer>(letter->bytes);
        if (!std::holds_alternative<Interruption>(answer.content))
            return std::pair(letter->sender, std::move(answer));
        if (machine_.on_interruption)
            machine_.on_interruption();
    }
    return std::nullopt;
}

std::vector<RankProfile> Coordinator::survey(const std::string& selector)
{
    send_to_all(directive::Survey{selector});
    std::vector<RankProfile> profiles(transport_.place().size);
    profiles[0] = profile_of(machine_, selector);
    Pacer pacer(transport_);
    for (std::size_t known = 1; known < profiles.size();) {
        auto answer = poll();
        if (!answer) {
            pacer.pause();
        } else if (auto* profile = std::get_if<RankProfile>(&answer->second.content)) {
            profiles[answer->first] = std::move(*profile);
            ++known;
        }
    }
    return profiles;
}

std::unique_ptr<DeviceSet> Coordinator::gather_devices(const std::string& selector,
                                                       std::optional<std::size_t> compilers)
{
    std::vector<RankProfile> profiles = survey(selector);
    if (std::ranges::all_of(profiles,
                            [](const RankProfile& profile) { return profile.trouble.has_value(); })) {
        // Rank 0 may be a head node without a driver, and another rank's complaint the one that helps.
        const auto telling = std::ranges::max_element(
            profiles, {}, [](const RankProfile& profile) { return profile.trouble->is_bad_input; });
        Trouble trouble = *telling->trouble;
        trouble.message =
            fmt::format("no rank has a device to use; on {}: {}", telling->host, trouble.message);
        std::rethrow_exception(trouble.as_exception());
    }
    return std::make_unique<RankDeviceSet>(*this, std::move(profiles), compilers);
}

void Coordinator::dismiss(int exit_status)
{
    if (std::exchange(is_dismissed_, true))
        return;
    send_to_all(directive::Dismiss{exit_status});
    Pacer pacer(transport_);
    for (int left = transport_.place().size - 1; left > 0;) {
        if (const auto letter = transport_.poll())
            left -= letter->bytes.empty() ? 1 : 0;
        else
            pacer.pause();
    }
}

}  // namespace hone::detail
