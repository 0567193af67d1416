// A group's valid choices as a decision diagram: a search tree in which two branches share what lies below
// them whenever they agree on the values that later constraints read. A chain of constraints with 10^15 valid
// points needs a few thousand edges, and the counts on them make sampling uniform.

#include <span>
#include <unordered_map>
#include <unordered_set>

#include "space/factor.hpp"

namespace hone::detail {
namespace {

using VertexId = std::uint32_t;
constexpr VertexId dead_end = 0;
constexpr VertexId accepted = 1;

/// Edges and remembered contexts together, which bounds memory to some hundreds of megabytes.
constexpr std::size_t max_diagram_size = 16'000'000;
constexpr std::size_t context_weight = 4;

struct Edge {
    std::uint32_t value = 0;
    VertexId target = dead_end;
};

struct Vertex {
    std::uint32_t first_edge = 0;
    std::uint32_t end_edge = 0;
    double count = 0;
};

struct Diagram {
    std::vector<Vertex> vertices{Vertex{}, Vertex{.count = 1}};
    std::vector<Edge> edges;
    VertexId root = dead_end;

    [[nodiscard]] std::span<const Edge> edges_of(VertexId id) const
    {
        return {edges.data() + vertices[id].first_edge, edges.data() + vertices[id].end_edge};
    }
};

class DiagramBuilder {
public:
    DiagramBuilder(const Group& group, Checker& checker, ValueIndices config, double& steps_left)
        : group_(group), checker_(checker), config_(std::move(config)), steps_left_(steps_left),
          seen_(group.levels.size()), pending_(group.levels.size())
    {
    }

    [[nodiscard]] std::optional<Diagram> build()
    {
        diagram_.root = descend(0);
        return has_given_up_ ? std::nullopt : std::optional(std::move(diagram_));
    }

private:
    /// Nothing where no two branches can meet: only a level that forgets a value joins any.
    [[nodiscard]] std::optional<std::uint64_t> context_key(std::size_t depth) const
    {
        const std::vector<std::size_t>& context = group_.levels[depth].context;
        if (depth == 0 || context.size() > group_.levels[depth - 1].context.size())
            return std::nullopt;
        std::uint64_t key = 0;
        std::uint64_t range = 1;
        for (const std::size_t earlier : context) {
            const Level& level = group_.levels[earlier];
            const std::uint64_t radix = std::uint64_t{level.values.back()} + 1;
            if (__builtin_mul_overflow(range, radix, &range))
                return std::nullopt;
            key = key * radix + config_[level.parameter];
        }
        return key;
    }

    VertexId descend(std::size_t depth)
    {
        if (depth == group_.levels.size()) {
            checker_.confirm(group_.constraints, config_);
            return accepted;
        }
        const auto key = context_key(depth);
        if (!key)
            return expand(depth);
        if (const auto found = seen_[depth].find(*key); found != seen_[depth].end())
            return found->second;
        const VertexId vertex = expand(depth);
        seen_[depth].emplace(*key, vertex);
        ++contexts_;
        return vertex;
    }

    VertexId expand(std::size_t depth)
    {
        const Level& level = group_.levels[depth];
        steps_left_ -= static_cast<double>(level.values.size());
        has_given_up_ |=
            steps_left_ < 0 || diagram_.edges.size() + context_weight * contexts_ > max_diagram_size;
        std::vector<Edge>& edges = pending_[depth];
        edges.clear();
        double count = 0;
        for (const std::uint32_t value : level.values) {
            if (has_given_up_)
                return dead_end;
            config_[level.parameter] = value;
            const VertexId target = checker_.passes(level.checks, config_) ? descend(depth + 1) : dead_end;
            if (target != dead_end) {
                edges.push_back({value, target});
                count += diagram_.vertices[target].count;
            }
        }
        if (edges.empty())
            return dead_end;
        const auto first = static_cast<std::uint32_t>(diagram_.edges.size());
        diagram_.edges.insert(diagram_.edges.end(), edges.begin(), edges.end());
        diagram_.vertices.push_back({first, static_cast<std::uint32_t>(diagram_.edges.size()), count});
        return static_cast<VertexId>(diagram_.vertices.size() - 1);
    }

    const Group& group_;
    Checker& checker_;
    ValueIndices config_;
    double& steps_left_;
    Diagram diagram_;
    std::vector<std::unordered_map<std::uint64_t, VertexId>> seen_;  ///< by level
    std::vector<std::vector<Edge>> pending_;                         ///< by level
    std::size_t contexts_ = 0;
    bool has_given_up_ = false;
};

class ExactFactor final : public Factor {
public:
    ExactFactor(Group group, Diagram diagram) : Factor(std::move(group)), diagram_(std::move(diagram)) {}

    [[nodiscard]] bool is_exact() const override { return true; }
    [[nodiscard]] double count() const override { return diagram_.vertices[diagram_.root].count; }

    void sample(ValueIndices& config, Random& random) const override
    {
        VertexId vertex = diagram_.root;
        for (const Level& level : group().levels) {
            double rest = random.uniform() * diagram_.vertices[vertex].count;
            for (const Edge& edge : diagram_.edges_of(vertex)) {
                config[level.parameter] = edge.value;
                vertex = edge.target;
                rest -= diagram_.vertices[vertex].count;
                if (rest < 0)
                    break;
            }
        }
    }

    [[nodiscard]] bool complete(ValueIndices& config, std::size_t first_free) const override
    {
        std::unordered_set<VertexId> failed;
        return find_path(diagram_.root, 0, config, first_free, failed);
    }

    void for_each(ValueIndices& config, const std::function<void()>& visit) const override
    {
        walk(diagram_.root, 0, config, visit);
    }

private:
    bool find_path(VertexId vertex, std::size_t depth, ValueIndices& config, std::size_t first_free,
                   std::unordered_set<VertexId>& failed) const
    {
        if (vertex == accepted)
            return true;
        if (failed.contains(vertex))
            return false;
        const std::size_t parameter = group().levels[depth].parameter;
        for (const Edge& edge : diagram_.edges_of(vertex)) {
            if (parameter < first_free && edge.value != config[parameter])
                continue;
            config[parameter] = edge.value;
            if (find_path(edge.target, depth + 1, config, first_free, failed))
                return true;
        }
        failed.insert(vertex);
        return false;
    }

    void walk(VertexId vertex, std::size_t depth, ValueIndices& config,
              const std::function<void()>& visit) const
    {
        for (const Edge& edge : diagram_.edges_of(vertex)) {
            config[group().levels[depth].parameter] = edge.value;
            if (edge.target == accepted)
                visit();
            else
                walk(edge.target, depth + 1, config, visit);
        }
    }

    Diagram diagram_;
};

}  // namespace

std::unique_ptr<Factor> count_exactly(const Group& group, Checker& checker, ValueIndices config,
                                      double& steps_left)
{
    auto diagram = DiagramBuilder(group, checker, std::move(config), steps_left).build();
    if (!diagram)
        return nullptr;
    return std::make_unique<ExactFactor>(group, std::move(*diagram));
}

}  // namespace hone::detail
