#pragma once

#include "campaign/spec.hpp"
#include "campaign/yaml/yaml.hpp"

// The parts of a campaign, from their YAML nodes.

namespace hone::detail {

// Each of these gives nothing if the map lacks the key. `what` names the value in messages.

[[nodiscard]] std::optional<Text> word_under(const Yaml& map, std::string_view key, std::string_view what);
[[nodiscard]] std::optional<Term> words_under(const Yaml& map, std::string_view key, std::string_view what);
[[nodiscard]] std::optional<Term> terms_under(const Yaml& map, std::string_view key, std::string_view what);
[[nodiscard]] std::optional<Term> setting_under(const Yaml& map, std::string_view key);
[[nodiscard]] std::optional<spec::Placed<bool>> flag_under(const Yaml& map, std::string_view key);

/// In `what`, {} stands for an entry's name. `blank` is the text of an entry with no value, if that is
/// allowed.
[[nodiscard]] spec::Entries entries_under(const Yaml& map, std::string_view key, std::string_view what,
                                          const char* blank = nullptr);
[[nodiscard]] spec::Entries single_entries_under(const Yaml& map, std::string_view key,
                                                 std::string_view what);

/// A list of sets of variables: [{m: 64, k: 128}, ...].
[[nodiscard]] std::vector<spec::Entries> cases_from(const Yaml& list, std::string_view what);

[[nodiscard]] spec::Argument argument_from(const Text& name, const Yaml& node);
[[nodiscard]] spec::Function function_from(const Yaml& node, std::string_view its_name);
[[nodiscard]] std::vector<spec::Step> steps_from(const Yaml& list);
[[nodiscard]] spec::Verify verify_from(const YamlEntry& entry, const std::vector<spec::Argument>& arguments);

}  // namespace hone::detail
