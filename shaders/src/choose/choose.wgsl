// Each workgroup takes one pick. It truncates, adds the noise, and then takes the best remaining token in each of
// `best` rounds. A thread only ever touches its own vectors of the row.

struct Candidate { logit: f32, token: u32 }

@group(0) @binding(0) var<storage, read_write> logits: array<vec4<f32>>;
@group(0) @binding(1) var<storage, read_write> picks: array<PickParams>;
// With `scored`, each token is followed by the bits of its score.
@group(0) @binding(2) var<storage, read_write> chosen: array<u32>;
@group(0) @binding(3) var<storage, read_write> bans: array<u32>;
@group(0) @binding(4) var<uniform> params: Params;

var<workgroup> candidates: array<Candidate, THREADS>;

fn gumbel(key: u32, quad: u32) -> vec4<f32> {
    let draw = (vec4<f32>(hash(key, indices(quad)) >> vec4(9u)) + 0.5) / 8388608.0;
    // A GPU's logarithm is coarse near 1, and may not be negative there.
    return -log(max(-log(draw), vec4(5.0e-8)));
}

fn beats(a: Candidate, b: Candidate) -> bool {
    return a.logit > b.logit || (a.logit == b.logit && a.token < b.token);
}

fn is_allowed(pick: PickParams, token: u32) -> bool {
    if pick.lowest == pick.highest {
        return token == pick.lowest;
    }
    var allowed = token >= pick.lowest && token < params.vocabulary && token != params.banned;
    for (var ban = pick.first_ban; ban < pick.end_ban; ban++) {
        allowed = allowed && token != bans[ban];
    }
    return allowed;
}

@compute @workgroup_size(THREADS)
fn main(group: Workgroup, @builtin(local_invocation_index) thread: u32) {
    let index = params.first_pick + group_index(group);
    let pick = picks[index];
    let quads = (params.vocabulary + 3u) / 4u;
    let first = (pick.row - params.first_row) * quads;

    if params.truncates == 1u {
        truncate(pick, first, quads, thread);
    }
    var largest = LOWEST;
    for (var quad = thread; quad < quads; quad += THREADS) {
        var values = logits[first + quad];
        if params.noise > 0.0 {
            values += params.noise * gumbel(pick.key, quad);
        }
        values = select(vec4(LOWEST), values, indices(quad) < vec4(params.vocabulary));
        logits[first + quad] = values;
        largest = max(largest, max4(values));
    }
    var log_sum = 0.0;
    if params.scored == 1u {
        largest = workgroup_max(thread, largest);
        var sum = vec4(0.0);
        for (var quad = thread; quad < quads; quad += THREADS) {
            sum += exp_or_zero4(logits[first + quad] - largest);
        }
        log_sum = largest + log(sum4(sum_lanes(thread, THREADS, sum)));
    }

    var taken = Candidate(-LOWEST, NONE);
    var own = taken;
    for (var round = 0u; round < params.best; round++) {
        // The other threads' best tokens are still theirs.
        if own.token == taken.token {
            own = Candidate(LOWEST, NONE);
            for (var quad = thread; quad < quads; quad += THREADS) {
                let values = logits[first + quad];
                for (var n = 0u; n < 4u; n++) { // Unrolled.
                    let next = Candidate(values[n], 4u * quad + n);
                    if beats(taken, next) && beats(next, own) && is_allowed(pick, next.token) {
                        own = next;
                    }
                }
            }
        }
        var best = own;
        workgroupBarrier();
        candidates[thread] = best;
        workgroupBarrier();
        for (var lane = 0u; lane < THREADS; lane++) {
            if beats(candidates[lane], best) {
                best = candidates[lane];
            }
        }
        taken = best;
        if thread == 0u {
            let at = (pick.slot * params.best + round) * (1u + params.scored);
            chosen[at] = best.token;
            if params.scored == 1u {
                chosen[at + 1u] = bitcast<u32>(best.logit - log_sum);
            }
        }
    }
}
