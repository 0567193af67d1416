#pragma once

// The library headers that most units include. Reading them is a third of a clean build.

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <complex>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

/// Never called. It has the templates that it uses instantiated once, here.
inline std::string instantiate_templates()
{
    return fmt::format("{} {} {}", 1, 2.0, nlohmann::ordered_json::parse(std::string_view("1")).dump());
}
