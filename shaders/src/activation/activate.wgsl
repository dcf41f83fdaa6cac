// Each thread takes one quad of the activation, forward or backward.

// These are values of `Smooth`.
const GELU = 0u;
const SWIGLU = 2u;
// This is the square root of 2 / pi.
const ROOT = 0.7978845608;

@group(0) @binding(0) var<storage, read_write> inputs: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> upstream: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> out: array<vec4<f32>>;
@group(0) @binding(3) var<uniform> params: Params;

// Returns the gate at -|x|, and its derivative, which is the same on both sides of 0.
fn tail_and_rise(x: vec4<f32>) -> mat2x4<f32> {
    if params.kind == GELU {
        // This is formula 7.1.26 of Abramowitz and Stegun.
        let bell = exp_or_zero4(-0.5 * x * x);
        let t = 1.0 / (1.0 + 0.2316419 * abs(x));
        let series = t * (0.2548296 + t * (-0.28449672 + t * (1.4214138 + t * (-1.453152 + t * 1.0614054))));
        return mat2x4(0.5 * series * bell, 0.5 * ROOT * bell);
    }
    let terms = select(vec2(2.0, 0.08943) * ROOT, vec2(1.0, 0.0), params.kind == SWIGLU);
    let power = exp_or_zero4(-abs(x * (terms.x + terms.y * x * x)));
    let tail = power / (1.0 + power);
    return mat2x4(tail, tail * (1.0 - tail) * (terms.x + 3.0 * terms.y * x * x));
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let at = group_index(group) * THREADS + thread;
    if at >= params.rows * params.quads {
        return;
    }
    var source = at;
    var factor = vec4(1.0);
    if params.kind == SWIGLU {
        source += at / params.quads * params.quads;
        factor = inputs[source + params.quads];
    }
    let x = inputs[source];
    let found = tail_and_rise(x);
    let gate = select(1.0 - found[0], found[0], x < vec4(0.0));
    if params.backward == 0u {
        out[at] = x * gate * factor;
        return;
    }
    out[source] = (gate + x * found[1]) * factor * upstream[at];
    if params.kind == SWIGLU {
        out[source + params.quads] = x * gate * upstream[at];
    }
}
