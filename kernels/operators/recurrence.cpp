// Recurrence: one step of an SSRU cell, the simpler simple recurrent unit that Marian's small decoders have in the
// place of self-attention.
//
//   f = sigmoid(gate);  cell = f * cell + (1 - f) * value;  y = relu(cell) + residual

#include "arithmetic/functions.h"
#include "operators/operators.h"
#include "runtime/operator.h"

namespace dragoman {
namespace {

class Recurrence {
public:
    static constexpr const char* kName = "Recurrence";
    static constexpr Port kInputs[] = {
        {"projections", kFloat},  // [rows, 2 * width]: values, gates
        {"cell", kFloat},         // [rows, width]
        {"residual", kFloat},     // [rows, width]
    };
    static constexpr Port kOutputs[] = {
        {"y", kFloat},             // [rows, width]
        {"updated_cell", kFloat},  // [rows, width]; it may be bound to the same buffer as `cell`
    };

    explicit Recurrence(const Attributes&) {}

    // It is too little work to share between threads.
    void compute(const Call& call) const {
        const auto cell = call.input<float>(1, {kAny, kAny});
        const Size rows = cell.shape[0], width = cell.shape[1];
        const auto projections = call.input<float>(0, {rows, 2 * width});
        const auto residual = call.input<float>(2, {rows, width});
        float* y = call.output<float>(0, {rows, width});
        float* updated = call.output<float>(1, {rows, width});
        for (Size row = 0; row < rows; ++row) {
            const float *values = projections.data + row * 2 * width, *gates = values + width;
            for (Size i = 0, place = row * width; i < width; i += kLanes, place += kLanes) {
                const Size count = width - i;
                const Floats value = load(values + i, count);
                const Floats next =
                    value + times_sigmoid(load(cell.data + place, count) - value, load(gates + i, count));
                store(updated + place, next, count);
                store(y + place, max(next, splat(0)) + load(residual.data + place, count), count);
            }
        }
    }
};

}  // namespace

const ort::CustomOp* recurrence_op() { return custom_op<Recurrence>(); }

}  // namespace dragoman
