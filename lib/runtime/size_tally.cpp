#include "runtime/size_tally.hpp"

#include <bit>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <set>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "campaign/size_list.hpp"

namespace hone::detail {
namespace {

struct Tallies {
    std::mutex mutex;
    std::set<SizeTally*> live;
    std::map<std::string, std::filesystem::path>
        files;  ///< as each was first found, whatever the folder is now
    std::map<std::filesystem::path, bool> is_usable;
    std::once_flag exit_hook;
};

/// Never destroyed, as the routines' tallies are not.
Tallies& all_tallies()
{
    static auto* const tallies = new Tallies;
    return *tallies;
}

void require_record(const std::filesystem::path& file)
{
    std::string start;
    if (std::error_code ignored; is_regular_file(file, ignored))
        std::getline(std::ifstream(file), start);
    if (!is_record_text(start))
        throw InputError(fmt::format("{} is not a record of sizes", file.string()));
}

}  // namespace

std::shared_ptr<SizeTally> SizeTally::start(const std::string& campaign, const Variables& variables,
                                            const Device& device)
{
    const std::optional<std::string> named = environment_variable("HONE_RECORD");
    if (!named)
        return nullptr;
    Tallies& tallies = all_tallies();
    std::call_once(tallies.exit_hook, [] {
        std::ignore = std::atexit([] {
            const std::scoped_lock lock(all_tallies().mutex);
            for (SizeTally* tally : all_tallies().live)
                tally->write();
        });
    });
    std::unique_lock lock(tallies.mutex);
    const std::filesystem::path file =
        tallies.files.try_emplace(*named, std::filesystem::absolute(*named)).first->second;
    lock.unlock();
    return std::make_shared<SizeTally>(file, campaign, variables, device.name);
}

SizeTally::SizeTally(std::filesystem::path file, std::string campaign, Variables variables,
                     std::string device)
    : file_(std::move(file)), campaign_(std::move(campaign)), variables_(std::move(variables)),
      device_(std::move(device))
{
    const std::scoped_lock lock(all_tallies().mutex);
    all_tallies().live.insert(this);
}

SizeTally::~SizeTally()
{
    const std::scoped_lock lock(all_tallies().mutex);
    write();
    all_tallies().live.erase(this);
}

void SizeTally::count_call()
{
    if (!std::has_single_bit(++calls_))
        return;
    const std::scoped_lock lock(all_tallies().mutex);
    write();
}

/// A record that cannot be kept is no reason for the application's launch to fail.
void SizeTally::write() noexcept
{
    const std::uint64_t calls = calls_;
    if (calls == written_)
        return;
    try {
        const auto [usable, is_new] = all_tallies().is_usable.try_emplace(file_, true);
        if (!std::exchange(usable->second, false))
            return;
        if (is_new)
            require_record(file_);
        append_to_file(file_,
                       record_line(campaign_, variables_, device_, calls - std::exchange(written_, calls)));
        usable->second = true;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "hone: $HONE_RECORD is not kept: %s\n", error.what());
    }
}

}  // namespace hone::detail
