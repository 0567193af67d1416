#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "base/stopwatch.hpp"

namespace hone::detail {

/// The live workers that name `parent` as the process that started them.
inline std::vector<int> workers_of(int parent)
{
    std::vector<int> workers;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        std::ifstream arguments(entry.path() / "cmdline");
        std::string program, version, started_by;
        for (std::string* word : {&program, &version, &started_by})
            std::getline(arguments, *word, '\0');
        if (program.ends_with("/hone-worker") && started_by == std::to_string(parent))
            workers.push_back(std::stoi(entry.path().filename()));
    }
    return workers;
}

/// 'T' if it is stopped.
inline char process_state(int id)
{
    std::string number, name;
    char state = '?';
    std::ifstream("/proc/" + std::to_string(id) + "/stat") >> number >> name >> state;
    return state;
}

/// False if the condition does not come about within a minute.
inline bool wait_until(const std::function<bool()>& condition)
{
    for (const Stopwatch waiting; waiting.elapsed_ms() < 60'000;
         std::this_thread::sleep_for(std::chrono::milliseconds(5)))
        if (condition())
            return true;
    return false;
}

}  // namespace hone::detail
