#pragma once

#include <set>

#include "base/os/memory_file.hpp"
#include "evaluate/worker/slot.hpp"

namespace hone::detail {

/// Judges outputs with a user's checking function, which runs in a process of its own.
class OutputCheck {
public:
    /// The program must outlive it.
    OutputCheck(const CheckProgram& program, const Runner& runner)
        : program_(program), runner_(runner), executable_(program.executable)
    {
    }

    /// Why what the slot's last run left is wrong, if it is.
    [[nodiscard]] std::optional<std::string> find_fault(const Slot& slot);

    /// Why it could hardly fail, if it could not.
    [[nodiscard]] std::optional<std::string> find_doubt(const Slot& slot) const;

private:
    /// `results` stand for the slot's own, by name.
    [[nodiscard]] std::optional<std::string> call(const Slot& slot, const Named<Array>& results) const;

    const CheckProgram& program_;
    const Runner& runner_;
    MemoryFile executable_;
    std::set<std::string> accepted_;  ///< most runs give one of a few outputs, and a call costs a process
};

}  // namespace hone::detail
