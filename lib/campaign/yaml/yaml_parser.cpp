#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/text.hpp"
#include "campaign/yaml/yaml.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t max_yaml_bytes = 1 << 20;
constexpr std::size_t max_yaml_depth = 32;
constexpr std::size_t max_yaml_keys = 1000;
constexpr std::size_t max_yaml_items = 100000;
/// What anchors and aliases may copy, in bytes of nodes and text.
constexpr std::size_t max_alias_bytes = 32 << 20;

std::size_t weight_of(const Yaml& node, std::size_t depth)
{
    if (depth > max_yaml_depth)
        node.fail(fmt::format("aliases nest more than {} levels deep", max_yaml_depth));
    std::size_t weight = sizeof node + node.text.size();
    for (const Yaml& item : node.items)
        weight += weight_of(item, depth + 1);
    for (const auto& [key, value] : node.entries)
        weight += weight_of(key, depth + 1) + weight_of(value, depth + 1);
    return weight;
}

/// Builds nodes from yaml-cpp's events. Its own nodes would hide duplicate keys and share aliases.
class YamlBuilder : public YAML::EventHandler {
public:
    explicit YamlBuilder(std::shared_ptr<const WrittenText> document) : document_(std::move(document))
    {
        root.document = document_;
    }

    Yaml root;

    void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
    void OnDocumentEnd() override {}

    void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override
    {
        add(start(Yaml::Kind::nothing, mark, "?"), anchor);
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override
    {
        const auto found = anchors_.find(anchor);
        if (found == anchors_.end())
            fail_at(document_->locate(mark.pos, 1), "an alias cannot stand inside its own anchor");
        add(copy(found->second, mark.pos), YAML::NullAnchor);
    }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override
    {
        Yaml node = start(Yaml::Kind::scalar, mark, tag);
        node.text = value;
        const std::string_view written = std::string_view(document_->text).substr(node.position);
        node.is_plain = written.substr(0, 1).find_first_of("'\"|>") != 0;
        if (written.starts_with('"') || written.starts_with('\''))
            require_closing_quote(node, written);
        if (node.is_plain && !open_.empty() && open_.back().is_flow &&
            std::ranges::count(value, '(') > std::ranges::count(value, ')'))
            node.fail("a '(' is not closed here; inside [ ] or { } a comma ends the value, so put an "
                      "expression such as \"min(a, b)\" in quotes");
        add(std::move(node), anchor);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value style) override
    {
        open(start(Yaml::Kind::list, mark, tag), anchor, style);
    }

    void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value style) override
    {
        open(start(Yaml::Kind::map, mark, tag), anchor, style);
    }

    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

private:
    struct Open {
        Yaml node;  ///< a map's keys and values alternate in `items` until it closes
        YAML::anchor_t anchor;
        bool is_flow;
    };

    [[nodiscard]] Yaml start(Yaml::Kind kind, const YAML::Mark& mark, const std::string& tag) const
    {
        const std::string& text = document_->text;
        Yaml node{{.document = document_}, kind};
        node.position = std::min<std::size_t>(std::max(mark.pos, 0), text.size());
        if (kind == Yaml::Kind::nothing)
            return node;
        const bool is_standard = tag.starts_with("tag:yaml.org,2002:");
        if (!is_standard && text[node.position] == '!')
            node.fail("YAML reads a leading '!' as a tag; write 'not', or put the value in quotes");
        while (kind == Yaml::Kind::scalar && (text[node.position] == '&' || text[node.position] == '!')) {
            const std::size_t end = text.find_first_of(" \t\n", node.position);
            node.position = std::min(text.find_first_not_of(" \t\n", end), text.size());
        }
        return node;
    }

    /// yaml-cpp lets an open quote swallow the rest of the file.
    void require_closing_quote(const Yaml& node, std::string_view written) const
    {
        const char quote = written[0];
        for (std::size_t i = 1; i < written.size(); ++i) {
            if (quote == '"' ? written[i] == '\\' : written.substr(i, 2) == "''")
                ++i;
            else if (written[i] == quote)
                return;
        }
        fail_at(document_->locate(node.position, 1), "this quote is never closed");
    }

    void open(Yaml node, YAML::anchor_t anchor, YAML::EmitterStyle::value style)
    {
        if (open_.size() == max_yaml_depth)
            node.fail(fmt::format("lists and maps nest more than {} levels deep", max_yaml_depth));
        open_.push_back({std::move(node), anchor, style == YAML::EmitterStyle::Flow});
    }

    void close()
    {
        Open done = std::move(open_.back());
        open_.pop_back();
        if (done.node.is_map())
            pair_up(done.node);
        add(std::move(done.node), done.anchor);
    }

    static void pair_up(Yaml& map)
    {
        std::set<std::string> keys;
        std::vector<Yaml> merged;
        for (std::size_t i = 0; i + 1 < map.items.size(); i += 2) {
            Yaml& key = map.items[i];
            Yaml& value = map.items[i + 1];
            if (!key.is_scalar())
                key.fail("a key must be a name");
            if (!keys.insert(key.text).second)
                key.fail(fmt::format("the key '{}' appears twice", key.text));
            // yaml-cpp places a missing value at whatever follows it.
            if (value.kind == Yaml::Kind::nothing)
                value.position = key.position;
            if (key.text == "<<" && key.is_plain)
                merged = value.is_list() ? value.items : std::vector{value};
            else
                map.entries.push_back({std::move(key), std::move(value)});
        }
        map.items.clear();
        for (const Yaml& other : merged)
            for (const YamlEntry& entry : other.map("what '<<' merges"))
                if (keys.insert(entry.key.text).second)
                    map.entries.push_back(entry);
    }

    Yaml copy(const Yaml& node, std::size_t position)
    {
        copied_bytes_ += weight_of(node, 0);
        if (copied_bytes_ > max_alias_bytes)
            fail_at(document_->locate(position, 1),
                    fmt::format("aliases expand to more than {}", format_bytes(max_alias_bytes)));
        return node;
    }

    void add(Yaml node, YAML::anchor_t anchor)
    {
        if (anchor != YAML::NullAnchor)
            anchors_[anchor] = copy(node, node.position);
        if (open_.empty()) {
            root = std::move(node);
            return;
        }
        Yaml& parent = open_.back().node;
        if (parent.items.size() == (parent.is_map() ? 2 * max_yaml_keys : max_yaml_items))
            parent.fail(
                fmt::format("a map may hold {} keys, and a list {} items", max_yaml_keys, max_yaml_items));
        parent.items.push_back(std::move(node));
    }

    std::shared_ptr<const WrittenText> document_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, Yaml> anchors_;
    std::size_t copied_bytes_ = 0;
};

/// yaml-cpp's messages name its own states, so say what people have usually done to get there.
[[noreturn]] void fail_for_syntax(const WrittenText& document, const YAML::Exception& error)
{
    const std::size_t position = std::min<std::size_t>(std::max(error.mark.pos, 0), document.text.size());
    const Location where = document.locate(position, 1);
    const std::string_view line =
        std::string_view(document.text).substr(document.line_starts[where.line - 1]);
    const std::string_view indent = line.substr(0, line.find_first_not_of(" \t"));

    std::string advice;
    if (contains(indent, "\t") || contains(error.msg, "tab"))
        fail_at(where, "YAML cannot be indented with tabs; use spaces");
    if (line.starts_with("```"))
        fail_at(where, "this is a Markdown fence, not YAML; remove it");
    if (contains(error.msg, "flow"))
        advice = "a bracket or a comma is missing, or an expression with [ ] stands inside [ ] or { } and "
                 "needs quotes";
    else if (contains(error.msg, "anchor") || contains(error.msg, "alias") || contains(error.msg, "tag"))
        advice = "a value that starts with *, & or ! needs quotes, unless it refers to an anchor above";
    else if (contains(error.msg, "escape") || contains(error.msg, "hex"))
        advice = "a backslash is plain only between single quotes";
    else if (contains(error.msg, "scalar"))
        advice = "a quote may be left open";
    else
        advice = "check the indentation, and put a value in quotes if it holds ': ' or only starts with a "
                 "bracket or a quote";
    fail_at(where, fmt::format("this is not valid YAML ({}); {}", error.msg, advice));
}

void refuse_odd_characters(const WrittenText& document)
{
    const std::string_view text = document.text;
    const auto is_control = [](unsigned char letter) {
        return letter < ' ' && letter != '\n' && letter != '\t';
    };
    if (const auto* odd = std::ranges::find_if(text, is_control); odd != text.end()) {
        Location where = document.locate(odd - text.begin(), 1);
        where.line_text.clear();
        fail_at(where, fmt::format("this is not a text file: it holds the control character {}", +*odd));
    }
    for (const std::size_t start : document.line_starts) {
        const std::size_t first = std::min(text.find_first_not_of(' ', start), text.size());
        const std::size_t after_key = std::min(text.find_first_of(": #\n", first), text.size());
        for (const std::size_t at : {first, text.substr(after_key).starts_with(':') ? after_key + 1 : first})
            if (text.substr(at).starts_with("\xc2\xa0"))
                fail_at(document.locate(at, 1),
                        "YAML does not take no-break spaces as blanks; use plain ones");
    }
}

}  // namespace

Yaml parse_yaml(std::string_view bytes, const std::string& file)
{
    if (bytes.size() > max_yaml_bytes)
        fail_at({.file = file}, fmt::format("a campaign may hold at most {}", format_bytes(max_yaml_bytes)));
    const auto document = std::make_shared<const WrittenText>(file, decode_text(bytes));
    refuse_odd_characters(*document);

    std::istringstream stream(document->text);
    try {
        YAML::Parser parser(stream);
        YamlBuilder first(document);
        YamlBuilder rest(document);
        parser.HandleNextDocument(first);
        // One empty document may follow, as after a closing "---".
        if (parser.HandleNextDocument(rest) &&
            (rest.root.kind != Yaml::Kind::nothing || parser.HandleNextDocument(rest)))
            rest.root.fail("a second YAML document starts here, and a campaign is one; check the indentation "
                           "and any '---'");
        return std::move(first.root);
    } catch (const YAML::Exception& error) {
        fail_for_syntax(*document, error);
    }
}

}  // namespace hone::detail
