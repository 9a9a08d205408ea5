// The eclipse step: a narrow eclipse is a short filter, so its correlations are small Toeplitz
// products on the tensor cores, and have only relative errors.
//
// A template is its eclipses E_b >= 0 plus a floor G_b, and E_b lies within depth_b (1 +- spread)
// of one shape E. That merges a job's bands into three rows,
//
//     Y = sum depth_b (wy + spread |wy|),  W = sum depth_b^2 w,  V = sum depth_b (1 + spread) w /
//     sqrt(W_b),
//
//     num <= Y * E + the floor's bound,     den >= W * Q - (V * E)^2 + the floor's bound,
//
// where * is a correlation and Q is a little under E^2. eclipse_tables.c makes E, Q and the floor.
#include "cuda/fit/multiply.cuh"

namespace {

constexpr int THREADS = 128;
constexpr int JOBS = 8;              // the columns of a product
constexpr int SLAB = 64;             // tiles for one block
constexpr int LEAST_PAIRS = 8;       // of a tile's 64
constexpr float LEAST_POINTS = 60;   // effective ones
constexpr float ROUNDING = 0x1p-12f; // more than all FP32 roundings; those to FP16 are directed
constexpr float NEVER_EMPTY = 12;    // points in the eclipses, on average
constexpr int CELL = 8;              // phases
constexpr float ENERGY_UNIT = 0x1p-26f;
enum { Y, W, V, N_ROWS };

// Four phases of every row. The padding spreads a warp's loads over all banks.
struct Quad {
    __half rows[N_ROWS][JOBS][FF_WINDOW_SHIFTS];
    uint4 padding;
};

// The most that any window of a job holds: of the sum of (wy)+^2 / w, and of a band's weight as a
// share. They are floats, which order as integers.
struct Fullest {
    int energy, share;
};

// A job as a column of the products. Its rows are scaled to suit FP16, and so that the test is
// num^2 < den.
struct Column {
    int job, curve;
    float points, threshold; // the latter NaN past the last job
    float goal, num_scale, den_scale;
    Fullest fullest;
};

__device__ Column column_of(const ff_pass &pass, int place) {
    const int job = min(place, pass.n_jobs - 1), curve = pass.jobs[job].curve;
    const float threshold = threshold_of(pass, job);
    const float goal = pass.audit ? AUDIT_THRESHOLD : fminf(threshold, 1);
    const float num_scale = 128 * fminf(rsqrtf(goal), 64);
    return {job,  curve,     pass.curves[curve].effective_points, place == job ? threshold : NAN,
            goal, num_scale, goal * num_scale * num_scale,        {}};
}

// A block's shared memory. `bins` and `cells` are zero between jobs.
struct Folded {
    Quad *quads;
    int *bins;  // [row][phase]
    int *cells; // [each band's weight, then the energy][phase / CELL]
    Column *columns;

    static __host__ __device__ int n_sums(const ff_gpu_bank &bank) {
        return N_ROWS * bank.n_phases + (bank.n_bands + 1) * bank.n_phases / CELL;
    }

    static int64_t bytes(const ff_gpu_bank &bank) {
        return bank.n_phases / FF_WINDOW_SHIFTS * sizeof(Quad) + n_sums(bank) * sizeof(int) +
               JOBS * sizeof(Column);
    }

    __device__ Folded(const ff_gpu_bank &bank, char *memory)
        : quads((Quad *)memory), bins((int *)(quads + bank.n_phases / FF_WINDOW_SHIFTS)),
          cells(bins + N_ROWS * bank.n_phases), columns((Column *)(bins + n_sums(bank))) {}
};

// A warp for each row of cells, which it leaves zero.
__device__ void find_fullest(const ff_pass &pass, const ff_gpu_curve &curve, int *cells,
                             Fullest &fullest) {
    const int n_cells = pass.bank.n_phases / CELL, n_bands = pass.bank.n_bands;
    for (int row = threadIdx.x / FF_WARP; row <= n_bands; row += blockDim.x / FF_WARP) {
        int most = 0;
        for (int first = lane_index(); first < n_cells; first += FF_WARP) {
            int sum = 0;
#pragma unroll
            for (int i = 0; i <= FF_WINDOW / CELL; i++)
                sum += cells[row * n_cells + ((first + i) & (n_cells - 1))];
            most = max(most, sum);
        }
        most = lanes_max(most);
        __syncwarp();
        for (int i = lane_index(); i < n_cells; i += FF_WARP)
            cells[row * n_cells + i] = 0;
        if (lane_index() > 0) continue;
        if (row == n_bands) // a large binned_error is the mark of a sum that may have overflowed
            fullest.energy = __float_as_int(curve.binned_error < 1 ? most * ENERGY_UNIT : INFINITY);
        else if (most > 0)
            atomicMax(&fullest.share, __float_as_int(most * FF_WEIGHT_UNIT / curve.weight[row]));
    }
}

// The whole block folds one job.
__device__ void fold_job(const ff_pass &pass, int column, const Folded &folded) {
    Column &own = folded.columns[column];
    const ff_gpu_eclipses &eclipses = pass.bank.eclipses;
    const int n_phases = pass.bank.n_phases, n_bands = pass.bank.n_bands, c = own.curve;
    const ff_gpu_curve &curve = pass.curves[c];
    const double frequency = pass.jobs[own.job].frequency;
    const float spread = pass.margin_scale * (eclipses.spread + ROUNDING);
    const float energy_steps = curve.y_unit / ENERGY_UNIT * (curve.y_unit / FF_WEIGHT_UNIT);
    for (int b = 0; b < n_bands; b++) {
        const ff_batch_band &band = pass.bands[int64_t(c) * n_bands + b];
        const float depth = eclipses.depth[b]; // at most 1; and a quarter of V fits in an int
        const float level = curve.weight[b] > 0 ? depth * rsqrtf(curve.weight[b]) / 4 : 0;
        for (int64_t i = band.begin + threadIdx.x; i < band.end; i += blockDim.x) {
            const ff_fixed_point point = pass.points[i - pass.point_begin];
            const int p = ff_phase_bin(point.time, frequency, n_phases);
            int *bin = folded.bins + p;
            const float w = point.w, wy = point.wy;
            atomicAdd(bin + Y * n_phases, __float2int_ru(depth * fmaf(spread, fabsf(wy), wy)));
            atomicAdd(bin + W * n_phases, __float2int_rd(depth * depth * w));
            atomicAdd(bin + V * n_phases, __float2int_ru(level * w));
            atomicAdd(folded.cells + (b * n_phases + p) / CELL, point.w);
            if (wy > 0)
                atomicAdd(folded.cells + (n_bands * n_phases + p) / CELL,
                          __float2int_ru(__fdividef(wy * wy, w) * energy_steps));
        }
    }
    const float y_unit = own.num_scale * curve.y_unit;
    const float w_unit = own.den_scale * FF_WEIGHT_UNIT * (1 - pass.margin_scale * ROUNDING);
    const float v_unit = sqrtf(own.den_scale) * FF_WEIGHT_UNIT * 4 * (1 + spread);
    __syncthreads();
    for (int p = threadIdx.x; p < n_phases; p += blockDim.x) {
        auto &rows = folded.quads[p / FF_WINDOW_SHIFTS].rows;
        int *bin = folded.bins + p;
        rows[Y][column][p % FF_WINDOW_SHIFTS] = __float2half_ru(bin[Y * n_phases] * y_unit);
        rows[W][column][p % FF_WINDOW_SHIFTS] = __float2half_rd(bin[W * n_phases] * w_unit);
        rows[V][column][p % FF_WINDOW_SHIFTS] = __float2half_ru(bin[V * n_phases] * v_unit);
        bin[Y * n_phases] = bin[W * n_phases] = bin[V * n_phases] = 0;
    }
    find_fullest(pass, curve, folded.cells, own.fullest);
    __syncthreads();
}

// On a sparse curve the floor's bounds are too loose; and on one dense enough that no eclipse is
// ever empty, the screen's coarse modes are quicker.
__device__ bool suits(const ff_gpu_template &shape, float points) {
    const float coarse = fminf(shape.least_points[0], shape.least_points[1]);
    return (points >= LEAST_POINTS) & (points < fmaxf(coarse, NEVER_EMPTY * shape.points_for_one));
}

// Lane 4 member + part looks after one member of a tile with the jobs 2 part and 2 part + 1.
struct Pairs {
    const Column *columns; // the two
    int k;
    float upper[2];
    bool wanted[2];

    __device__ Pairs(const ff_pass &pass, int tile, const Folded &folded)
        : columns(folded.columns + lane_index() % 4 * 2),
          k(pass.bank.eclipses.tiles[tile].members[lane_index() / 4]) {
#pragma unroll
        for (int c = 0; c < 2; c++) {
            upper[c] = __half2float(upper_of(pass, columns[c].job, max(k, 0)));
            wanted[c] = (k >= 0) &
                        (suits(pass.bank.templates[max(k, 0)], columns[c].points) || pass.audit) &
                        (upper[c] >= columns[c].threshold);
        }
    }

    // Whether the tile would cost less than the later steps do for its pairs.
    __device__ bool worthwhile(const ff_pass &pass) const {
        return lanes_sum(wanted[0] + wanted[1]) >= (pass.audit ? 1 : LEAST_PAIRS);
    }
};

// What the floor can add to num and must add to den, and the least den that counts; all scaled.
struct FloorBounds {
    float num, den, min_den;
};

// Of both jobs at once, so that their loads overlap.
__device__ void bound_floors(const ff_pass &pass, int tile, const Pairs &pairs,
                             FloorBounds (&bounds)[2]) {
    const int n_bands = pass.bank.n_bands, member = lane_index() / 4, k = max(pairs.k, 0);
    const float gamma = ff_fp32_error(pass.bank.n_phases, n_bands);
    const float scale = pass.bank.eclipses.tiles[tile].scale[member];
    float num[2] = {}, den[2] = {}, random_den[2] = {};
    for (int b = 0; b < n_bands; b++) {
        const ff_eclipse_floor &floor =
            pass.bank.eclipses.floors[(int64_t(tile) * FF_TILE + member) * n_bands + b];
#pragma unroll
        for (int c = 0; c < 2; c++) {
            const Column &column = pairs.columns[c];
            const ff_gpu_job_band &folded = pass.job_bands[int64_t(column.job) * n_bands + b];
            auto swing = [&](int row, int power) {
                float sum = gamma * folded.length[row] * floor.length[power];
#pragma unroll
                for (int g = 0; g < FF_N_GROUPS / 4; g++) {
                    float4 x = __ldg((const float4 *)folded.norms[row] + g);
                    float4 f = __ldg((const float4 *)floor.norms[power] + g);
                    sum = fmaf(x.x, f.x, fmaf(x.y, f.y, fmaf(x.z, f.z, fmaf(x.w, f.w, sum))));
                }
                return pass.margin_scale * (1 + ROUNDING) * sum;
            };
            const float weight = pass.curves[column.curve].weight[b], mean = swing(1, 0);
            num[c] += swing(0, 0);
            den[c] += weight * (floor.mean_square - ROUNDING * fabsf(floor.mean_square)) -
                      swing(1, 1) - (weight > 0 ? __fdividef(mean * mean, weight) : 0);
            random_den[c] += float(pass.bands[int64_t(column.curve) * n_bands + b].freedom *
                                   pass.bank.bands[int64_t(k) * n_bands + b].variance);
        }
    }
#pragma unroll
    for (int c = 0; c < 2; c++) {
        const Column &column = pairs.columns[c];
        const ff_gpu_curve &curve = pass.curves[column.curve];
        num[c] += curve.y_error * 2 * pass.bank.templates[k].peak * scale;
        bounds[c] = {num[c] * column.num_scale, den[c] * column.den_scale,
                     curve.min_coverage * random_den[c] * scale * scale * column.den_scale};
    }
}

// Over the threshold, a bound that needs no shifts: the eclipses can gain no more than the energy
// in their windows, which settles the curves that have a good fit elsewhere.
__device__ float windows_ratio(const ff_pass &pass, const ff_eclipse_tile &tile,
                               const FloorBounds &floor, const Column &column) {
    const float n_windows = tile.n_windows * (1 + ROUNDING);
    const float share = pass.margin_scale * n_windows * __int_as_float(column.fullest.share);
    float of_eclipses = FF_ECLIPSE_SHARE - share;
    float of_floor = floor.den - share * tile.shortfall[lane_index() / 4] * column.den_scale;
    if (of_floor < floor.min_den) // den exceeds both bounds, and so any mean of the two
        of_eclipses *= 0.875f, of_floor = 0.875f * of_floor + 0.125f * floor.min_den;
    if (!(of_eclipses > 0 && of_floor > 0)) return INFINITY;
    const float energy = n_windows * __int_as_float(column.fullest.energy);
    return 1.01f * (floor.num * floor.num / of_floor + energy / (of_eclipses * column.goal));
}

// Slides the tile over all shifts, four at a time. The rows of a product are the members at two
// shifts; of each window, the lane 4 job + part gives the quads 2 part and 2 part + 1. `highest` is
// raised to num^2 / den wherever that is 1 or more.
template <int WINDOWS>
__device__ __forceinline__ void slide(const ff_pass &pass, const ff_eclipse_tile &tile,
                                      const Quad *quads, const FloorBounds (&floor)[2],
                                      float (&highest)[2]) {
    const int n_quads = pass.bank.n_phases / FF_WINDOW_SHIFTS;
    uint4 filters[WINDOWS][2][FF_N_FILTERS];
    uint2 data[2][WINDOWS][N_ROWS];
    int first_quad[WINDOWS];
    auto load = [&](uint2(&to)[N_ROWS], int quad) {
#pragma unroll
        for (int row = 0; row < N_ROWS; row++)
            to[row] = *(const uint2 *)quads[quad & (n_quads - 1)].rows[row][lane_index() / 4];
    };
#pragma unroll
    for (int w = 0; w < WINDOWS; w++) {
#pragma unroll
        for (int i = 0; i < 2 * FF_N_FILTERS; i++)
            filters[w][i % 2][i / 2] =
                __ldg((const uint4 *)tile.filters[w][i % 2][i / 2] + lane_index());
        first_quad[w] = tile.first_phase[w] / FF_WINDOW_SHIFTS + lane_index() % 4 * 2;
        load(data[0][w], first_quad[w]);
    }
    // A product starts from four registers in a row. Unless a shuffle hides that two of them repeat
    // the others, the compiler copies them there at every step.
    float first_num[4], first_den[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        first_num[i] = __shfl_sync(ALL_LANES, floor[i % 2].num, lane_index());
        first_den[i] = __shfl_sync(ALL_LANES, floor[i % 2].den, lane_index());
    }
    auto take_step = [&](int step, int older) {
        float num[2][4], squares[2][4], mean[4] = {};
#pragma unroll
        for (int i = 0; i < 8; i++)
            num[i / 4][i % 4] = first_num[i % 4], squares[i / 4][i % 4] = first_den[i % 4];
#pragma unroll
        for (int w = 0; w < WINDOWS; w++)
            load(data[older ^ 1][w], first_quad[w] + step + 1);
#pragma unroll
        for (int i = 0; i < 2 * WINDOWS; i++) {
            const uint4(&filter)[FF_N_FILTERS] = filters[i % WINDOWS][i / WINDOWS];
            const uint2(&rows)[N_ROWS] = data[older ^ (i / WINDOWS)][i % WINDOWS];
            multiply(mean, filter[FF_FILTER_ENVELOPE], rows[V]);
            multiply(num[0], filter[FF_FILTER_E], rows[Y]);
            multiply(num[1], filter[FF_FILTER_E + 1], rows[Y]);
            multiply(squares[0], filter[FF_FILTER_Q], rows[W]);
            multiply(squares[1], filter[FF_FILTER_Q + 1], rows[W]);
        }
        bool below = !pass.audit;
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const float n = num[i / 4][i % 4], m = mean[i / 4 * 2 + i % 2];
            below &= fmaf(m, m, n * fabsf(n)) < squares[i / 4][i % 4];
        }
        if (__all_sync(ALL_LANES, below)) return;
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const float n = num[i / 4][i % 4], m = mean[i / 4 * 2 + i % 2];
            const float den = fmaxf(fmaf(-m, m, squares[i / 4][i % 4]), floor[i % 2].min_den);
            highest[i % 2] = fmaxf(highest[i % 2], __fdividef(n * fabsf(n), den));
        }
    };
#pragma unroll 1
    for (int step = 0; step < n_quads; step += 2) {
        take_step(step, 0);
        take_step(step + 1, 1);
    }
}

// Lowers the bound of the lane's pair `c` to this many times its goal.
__device__ void record(const ff_pass &pass, const Pairs &pairs, int c, float ratio) {
    const int job = pairs.columns[c].job, k = pairs.k;
    const float upper = ratio * pairs.columns[c].goal;
    if (pass.audit) audit_of(pass, job, k) = fminf(audit_of(pass, job, k), upper);
    if (pass.audit || !(upper < pairs.upper[c])) return;
    upper_of(pass, job, k) = __float2half_ru(ratio < 1 ? 0 : upper);
    if (ratio >= 1) offer_guess(pass, job, upper, k);
}

__device__ void bound_tile(const ff_pass &pass, int index, Pairs pairs, const Folded &folded) {
    const ff_eclipse_tile &tile = pass.bank.eclipses.tiles[index];
    FloorBounds floor[2];
    bound_floors(pass, index, pairs, floor);
#pragma unroll
    for (int c = 0; c < 2; c++) {
        if (pairs.wanted[c]) {
            float ratio = windows_ratio(pass, tile, floor[c], pairs.columns[c]);
            if (ratio < 1 || pass.audit) record(pass, pairs, c, ratio);
            pairs.wanted[c] = !(ratio < 1) || pass.audit;
        }
        if (!pairs.wanted[c]) floor[c] = {-1e9f, 0, 1};
    }
    if (!pairs.worthwhile(pass)) return;
    float highest[2] = {};
    static_assert(FF_MAX_WINDOWS == 2);
    if (tile.n_windows == 1)
        slide<1>(pass, tile, folded.quads, floor, highest);
    else
        slide<2>(pass, tile, folded.quads, floor, highest);
#pragma unroll
    for (int c = 0; c < 2; c++)
        if (pairs.wanted[c])
            record(pass, pairs, c, highest[c] * (1 + pass.margin_scale * ROUNDING));
}

// A block folds eight jobs into shared memory, and its warps take the tiles of a slab in turn.
// Thresholds stand still meanwhile, since nothing of the pass is scored.
__global__ void __launch_bounds__(THREADS, 3) eclipse(ff_pass pass) {
    extern __shared__ __align__(16) char memory[];
    const Folded folded(pass.bank, memory);
    const int n_warps = blockDim.x / FF_WARP, n_tiles = pass.bank.eclipses.n_tiles;
    const int n_groups = (pass.n_jobs + JOBS - 1) / JOBS;
    const int n_items = n_groups * ((n_tiles + SLAB - 1) / SLAB);
    for (int item = blockIdx.x; item < n_items; item += gridDim.x) {
        const int first_job = item % n_groups * JOBS, slab = item / n_groups * SLAB;
        const int first_tile = slab + (threadIdx.x / FF_WARP + item) % n_warps;
        const int end_tile = min(slab + SLAB, n_tiles);
        __syncthreads();
        if (threadIdx.x < JOBS)
            folded.columns[threadIdx.x] = column_of(pass, first_job + threadIdx.x);
        __syncthreads();
        bool any = false;
        for (int tile = first_tile; tile < end_tile && !any; tile += n_warps)
            any = Pairs(pass, tile, folded).worthwhile(pass);
        for (int i = threadIdx.x; i < Folded::n_sums(pass.bank); i += blockDim.x)
            folded.bins[i] = 0;
        if (!__syncthreads_or(any)) continue;
        for (int column = 0; column < JOBS; column++)
            fold_job(pass, column, folded);
        for (int tile = first_tile; tile < end_tile; tile += n_warps) {
            const Pairs pairs(pass, tile, folded);
            if (pairs.worthwhile(pass)) bound_tile(pass, tile, pairs, folded);
        }
    }
}

} // namespace

bool ff_step_eclipse(ff_stream *stream, const ff_pass *pass) {
    const int64_t n_tiles = pass->bank.eclipses.n_tiles;
    ff_work work =
        work_of("eclipse", (pass->n_jobs + JOBS - 1) / JOBS * ((n_tiles + SLAB - 1) / SLAB), 0);
    work.shared_per_block = Folded::bytes(pass->bank);
    if (n_tiles == 0 || work.shared_per_block > stream->limits->shared_per_block) return false;
    launch(stream, eclipse, work, *pass);
    return true;
}
