// SelfAttention and CrossAttention: one query a row, over a KV cache in eight bits.
//
// The cache is paged: [blocks, layers, block size, 2 * features], an entry being one token's keys and then its values.
// A row has a table that names the block for each of its positions, so nothing is copied when a sentence leaves or a
// beam branches.
//
// The exporter has divided keys and values by the cache's quantisation steps (their scales), and multiplied the keys'
// steps and the attention scale into the queries. `value_steps` undoes it for the values.

#include <vector>

#include "arithmetic/product.h"
#include "operators/operators.h"

namespace dragoman {
namespace {

struct Heads {
    explicit Heads(const Attributes& attributes)
        : count(attributes.size("heads")), size(attributes.size("head_size")), features(count * size) {
        require(size <= kMostInputs, "head_size is too large");
    }

    Size count, size, features;
};

// The entries of one layer that each row attends over.
class Entries {
public:
    // Row r has the positions below lengths[r] + extra.
    Entries(Tensor<int8_t> cache, Size layer, Tensor<int32_t> tables, Tensor<int32_t> lengths, Size extra) {
        const Size blocks = cache.shape[0], layers = cache.shape[1], block_size = cache.shape[2];
        const Size entry_bytes = cache.shape[3], rows = tables.shape[0], capacity = tables.shape[1];
        require(layer >= 0 && layer < layers && block_size >= 1, "the cache lacks this layer");
        starts_.resize(rows + 1);
        for (Size row = 0; row < rows; ++row) {
            require(lengths[row] + extra >= 1 && lengths[row] + extra <= capacity, "a row doesn't fit its table");
            starts_[row + 1] = starts_[row] + lengths[row] + extra + kSpare;
        }
        entries_.resize(starts_.back());
        for (Size row = 0; row < rows; ++row) {
            for (Size position = 0, offset = 0; position < length(row); ++position) {
                const Size block = tables[row * capacity + position];
                require(block >= 0 && block < blocks, "a table names a block outside the cache");
                entries_[starts_[row] + position] =
                    &cache[((block * layers + layer) * block_size + offset) * entry_bytes];
                offset = offset + 1 == block_size ? 0 : offset + 1;
            }
            std::fill_n(&entries_[starts_[row] + length(row)], kSpare, *of(row));
        }
    }

    const int8_t* const* of(Size row) const { return &entries_[starts_[row]]; }
    const int8_t* last(Size row) const { return of(row)[length(row) - 1]; }
    Size length(Size row) const { return starts_[row + 1] - starts_[row] - kSpare; }
    Size rows() const { return starts_.size() - 1; }

private:
    static constexpr Size kSpare = 3;  // a row's entries are read four at a time, and the surplus gets no weight

    std::vector<Size> starts_;
    std::vector<const int8_t*> entries_;
};

// Reading the cache from memory takes longer than the arithmetic, so each row fetches the next one's, bit by bit.
class Prefetcher {
public:
    Prefetcher(const Entries& entries, Size row, Size entry_bytes) : entry_bytes_(entry_bytes) {
        if (row == entries.rows()) return;
        // Beams share their source, and the start of their history.
        const int8_t* const* fetched = entries.of(row - 1);
        end_ = entries.of(row) + entries.length(row);
        next_ = std::mismatch(entries.of(row), end_, fetched, fetched + entries.length(row - 1)).first;
    }

    // Four lines: what one head reads of four tokens' keys, or of their values, at the usual head size.
    [[gnu::always_inline]] void fetch_some() {
        if (next_ == end_) return;
        const uintptr_t address = reinterpret_cast<uintptr_t>(*next_) + offset_;
#pragma GCC unroll 4
        for (int line = 0; line < 4; ++line) {
            prefetch(address + line * kCacheLine);
        }
        offset_ += 4 * kCacheLine;
        const bool entry_done = offset_ >= entry_bytes_;
        offset_ = entry_done ? 0 : offset_;
        next_ += entry_done ? 1 : 0;  // not a branch, which would often be mispredicted
    }

    [[gnu::always_inline]] void fetch_rest() {
        while (next_ != end_)
            fetch_some();
    }

private:
    const int8_t* const* next_ = nullptr;
    const int8_t* const* end_ = nullptr;
    Size entry_bytes_, offset_ = 0;
};

// One row's attention.
struct Row {
    const float* queries;
    const float* value_steps;
    float* out;
    const float* bias = nullptr;  // the first head's, for the first key
    Size bias_stride = 0;
    float* probabilities = nullptr;  // if wanted: each head's are added to it. It has room for whole vectors
    Size only_head = -1;             // or this head's alone

    void attend(const Heads& heads, const Entries& entries, Size row) const {
        // With the usual sizes known, the compiler unrolls the inner loops.
        if (heads.size == 32) return attend_with_size<32>(heads, entries, row);
        if (heads.size == 48) return attend_with_size<48>(heads, entries, row);
        if (heads.size == 64) return attend_with_size<64>(heads, entries, row);
        attend_with_size<0>(heads, entries, row);
    }

    // Each stage takes all heads, so that the CPU can work on one while another waits for a result.
    template <Size kSize>
    void attend_with_size(const Heads heads, const Entries& entries, Size row) const {
        const Size size = kSize ? kSize : heads.size, length = entries.length(row), padded = round_up(length, kLanes);
        const int8_t* const* tokens = entries.of(row);
        const Buffer<int16_t> query_buffer(round_up(heads.features, kLanes));
        const Buffer<int32_t> dot_buffer(heads.count * padded);
        const Buffer<float> weight_buffer(heads.count * padded + heads.count);
        int16_t* const query = query_buffer.data();
        int32_t* const dots = dot_buffer.data();               // [heads, padded]
        float* const weights = weight_buffer.data();           // [heads, padded]
        float* const totals = weights + heads.count * padded;  // [heads]
        Prefetcher ahead(entries, row + 1, 2 * heads.features);

        const float step = quantise_to_shorts(queries, heads.features, size, query);
        for (Size head = 0; head < heads.count; ++head) {
            std::fill_n(dots + (head + 1) * padded - kLanes, kLanes, 0);
        }
        for (Size token = 0; token < length; token += 4) {
            const int8_t* const keys[4] = {tokens[token], tokens[token + 1], tokens[token + 2], tokens[token + 3]};
            for (Size head = 0; head < heads.count; ++head) {
                dot_four(keys, head * size, query + head * size, size, dots + head * padded + token);
                ahead.fetch_some();
            }
        }

        for (Size head = 0; head < heads.count; ++head) {
            for (Size token = 0, place = head * padded; token < length; token += kLanes, place += kLanes) {
                const Floats shift = bias ? load(bias + head * bias_stride + token, length - token) : splat(0);
                store(weights + place, fma(load(dots + place), splat(step), shift));
            }
        }
        for (Size head = 0; head < heads.count; ++head) {
            totals[head] = exponentiate(weights + head * padded, length);
            ahead.fetch_some();
        }

        for (Size head = 0; head < heads.count; ++head) {
            const Values values{tokens, length, heads.features, weights + head * padded, splat(1 / totals[head])};
            const bool wanted = probabilities && (only_head < 0 || only_head == head);
            for (Size token = 0; wanted && token < length; token += kLanes) {
                store(probabilities + token,
                      fma(load(values.weights + token), values.inverse, load(probabilities + token)));
            }
            constexpr int kVectors = kSize ? kSize / kLanes : 4;
            Size i = 0;
            for (; i + kVectors * kLanes <= size; i += kVectors * kLanes) {
                mix<kVectors>(values, head * size + i, kLanes, ahead);
            }
            for (; i < size; i += kLanes) {
                mix<1>(values, head * size + i, size - i, ahead);
            }
        }
        ahead.fetch_rest();
    }

    struct Values {
        const int8_t* const* tokens;
        Size length, offset;
        const float* weights;  // zeros past `length`
        Floats inverse;        // of their sum
    };

    // The weighted mean of some vectors of features, each of which has `count` lanes.
    template <int kVectors>
    [[gnu::always_inline]] void mix(const Values& values, Size feature, Size count, Prefetcher& ahead) const {
        Floats sums[kVectors] = {};
        for (Size first = 0; first < values.length; first += 4) {
#pragma GCC unroll 4
            for (Size i = 0; i < 4; ++i) {
                const int8_t* value = values.tokens[first + i] + values.offset + feature;
#pragma GCC unroll 4
                for (int v = 0; v < kVectors; ++v) {
                    sums[v] = fma(splat(values.weights[first + i]), load(value + v * kLanes, count), sums[v]);
                }
            }
            ahead.fetch_some();
        }
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
            const Size place = feature + v * kLanes;
            store(out + place, sums[v] * values.inverse * load(value_steps + place, count), count);
        }
    }
};

// Appends each row's key and value to the cache, and attends over the row's history up to and including them. No row
// may read the entry that another appends.
class SelfAttention {
public:
    static constexpr const char* kName = "SelfAttention";
    static constexpr Port kInputs[] = {
        {"projections", kFloat},  // [rows, 3 * features]: queries, keys, values
        {"cache", kInt8},
        {"value_steps", kFloat},               // [features]
        {"tables", kInt32},                    // [rows, capacity]
        {"positions", kInt32},                 // [rows]
        {"position_bias", kFloat, kOptional},  // [heads, capacity], by key position - query position + capacity - 1
    };
    static constexpr Port kOutputs[] = {
        {"y", kFloat},             // [rows, features]
        {"updated_cache", kInt8},  // bound to the same buffer as `cache`
    };

    explicit SelfAttention(const Attributes& attributes) : heads_(attributes), layer_(attributes.integer("layer", 0)) {}

    void compute(const Call& call) const {
        const Size features = heads_.features, entry_bytes = 2 * features;
        const auto projections = call.input<float>(0, {kAny, 3 * features});
        const Size rows = projections.shape[0];
        const auto cache = call.input<int8_t>(1, {kAny, kAny, kAny, entry_bytes});
        const auto value_steps = call.input<float>(2, {features});
        const auto tables = call.input<int32_t>(3, {rows, kAny}), positions = call.input<int32_t>(4, {rows});
        const Size capacity = tables.shape[1];
        const auto bias = call.input<float>(5, {heads_.count, capacity});
        const Entries entries(cache, layer_, tables, positions, 1);
        float* y = call.output<float>(0, {rows, features});
        int8_t* updated = call.output<int8_t>(1, {cache.shape[0], cache.shape[1], cache.shape[2], entry_bytes});
        require(updated == cache.data, "updated_cache must be bound to the same buffer as cache");

        call.parallel_for(rows, [&](Size index) {
            const float* queries = projections.data + index * 3 * features;
            int8_t* entry = updated + (entries.last(index) - cache.data);
            for (Size i = 0; i < entry_bytes; i += kLanes) {
                store(entry + i, load(queries + features + i, entry_bytes - i), entry_bytes - i);
            }
            Row row{queries, value_steps.data, y + index * features};
            if (bias) {
                row.bias = bias.data + capacity - entries.length(index);
                row.bias_stride = capacity;
            }
            row.attend(heads_, entries, index);
        });
    }

private:
    Heads heads_;
    Size layer_;
};

// Attends over each row's source. Given `ranges`, it also finds the position in each that the heads look at most,
// or that one does, if the attribute alignment_head names it.
class CrossAttention {
public:
    static constexpr const char* kName = "CrossAttention";
    static constexpr Port kInputs[] = {
        {"queries", kFloat},  // [rows, features]
        {"cache", kInt8},
        {"value_steps", kFloat},        // [features]
        {"tables", kInt32},             // [rows, capacity]
        {"lengths", kInt32},            // [rows]
        {"ranges", kInt32, kOptional},  // [rows, 2]: start and stop. An empty one's origin is its start
    };
    static constexpr Port kOutputs[] = {
        {"y", kFloat},                   // [rows, features]
        {"origins", kInt32, kOptional},  // [rows]
    };

    explicit CrossAttention(const Attributes& attributes)
        : heads_(attributes),
          layer_(attributes.integer("layer", 0)),
          alignment_head_(attributes.integer("alignment_head", -1)) {
        require(alignment_head_ >= -1 && alignment_head_ < heads_.count, "alignment_head is not one of the heads");
    }

    void compute(const Call& call) const {
        const Size features = heads_.features;
        const auto queries = call.input<float>(0, {kAny, features});
        const Size rows = queries.shape[0];
        const auto cache = call.input<int8_t>(1, {kAny, kAny, kAny, 2 * features});
        const auto value_steps = call.input<float>(2, {features});
        const auto tables = call.input<int32_t>(3, {rows, kAny}), lengths = call.input<int32_t>(4, {rows});
        const auto ranges = call.input<int32_t>(5, {rows, 2});
        const Entries entries(cache, layer_, tables, lengths, 0);
        for (Size row = 0; ranges && row < rows; ++row) {
            const Size start = ranges[2 * row], stop = ranges[2 * row + 1];
            require(0 <= start && start <= stop && stop <= lengths[row], "a range lies outside its source");
        }
        float* y = call.output<float>(0, {rows, features});
        int32_t* origins = ranges ? call.output<int32_t>(1, {rows}) : nullptr;

        call.parallel_for(rows, [&](Size index) {
            Row row{queries.data + index * features, value_steps.data, y + index * features};
            if (!ranges) return row.attend(heads_, entries, index);
            std::vector<float> probabilities(round_up(entries.length(index), kLanes));
            row.probabilities = probabilities.data();
            row.only_head = alignment_head_;
            row.attend(heads_, entries, index);
            const auto first = probabilities.begin();
            origins[index] = std::max_element(first + ranges[2 * index], first + ranges[2 * index + 1]) - first;
        });
    }

private:
    Heads heads_;
    Size layer_, alignment_head_;
};

}  // namespace

const ort::CustomOp* self_attention_op() { return custom_op<SelfAttention>(); }
const ort::CustomOp* cross_attention_op() { return custom_op<CrossAttention>(); }

}  // namespace dragoman
