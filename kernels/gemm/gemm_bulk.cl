// Hopper's copy engine, which moves a box of a matrix between global and local memory and clips it at the edges.
// A box is a stack of lines of 128 bytes, whose chunks are shuffled as wgmma reads them.
//
// NVIDIA's OpenCL compiler targets sm_90, which lacks some instructions. They are therefore written as comments,
// which Hone uncovers in the compiler's PTX when it sets the target to HONE_PTX_TARGET.

#define LATE "//hone-late "
#define MAP_BYTES 128

INLINE bool is_first_lane(void)
{
    return get_local_id(0) % 32 == 0;
}

INLINE void join_lanes(void)
{
    __asm__ volatile("bar.warp.sync -1;" : : : "memory");
}

// A batch of matrices, as the engine sees it.
typedef struct {
    ulong buffer;
    Placement place;
    uint rows, columns, batch;
    uint element_bytes, box_rows;
} Mapped;

#define SET_FIELD(field, bits, values, constraint, value)                                                    \
    __asm__ volatile(LATE "tensormap.replace.tile." field ".shared::cta.b1024." bits " [%0], " values ";\n"  \
                     :                                                                                       \
                     : "r"(draft), constraint(value)                                                         \
                     : "memory")
#define SET_MODE(field, value) SET_FIELD(field, "b32", "%1", "n", value)
#define SET_SIDE(axis, side, box)                                                                            \
    SET_FIELD("global_dim", "b32", #axis ", %1", "r", side);                                                 \
    SET_FIELD("box_dim", "b32", #axis ", %1", "r", box);                                                     \
    SET_FIELD("element_stride", "b32", #axis ", %1", "n", 1)

// A warp describes the matrices to the engine, by way of a draft in local memory. The host cannot: OpenCL does not
// tell it addresses.
INLINE void write_map(ulong map, uint draft, Mapped x)
{
    __asm__ volatile("st.shared.b32 [%0], 0;" : : "r"(draft + (uint)get_local_id(0) % 32 * 4) : "memory");
    join_lanes();
    if (is_first_lane()) {
        const bool is_batch = x.place.stride != 0;
        SET_FIELD("global_address", "b64", "%1", "l", x.buffer + x.place.offset * x.element_bytes);
        SET_MODE("rank", 2);  // less one
        SET_SIDE(0, x.columns, 128 / x.element_bytes);
        SET_SIDE(1, x.rows, x.box_rows);
        SET_SIDE(2, is_batch ? x.batch : 1, 1);
        SET_FIELD("global_stride", "b64", "0, %1", "l", x.place.pitch * x.element_bytes);
        SET_FIELD("global_stride", "b64", "1, %1", "l",
                  (is_batch ? x.place.stride : x.place.pitch) * x.element_bytes);
        // Unsigned integers of that size.
        if (x.element_bytes == 1)
            SET_MODE("elemtype", 0);
        else if (x.element_bytes == 2)
            SET_MODE("elemtype", 1);
        else
            SET_MODE("elemtype", 2);
        SET_MODE("interleave_layout", 0);
        SET_MODE("swizzle_mode", 3);
        SET_MODE("fill_mode", 0);
    }
    join_lanes();
    __asm__ volatile(
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
        :
        : "l"(map), "r"(draft)
        : "memory");
}

// Some versions of the assembler let a copy overtake the fence, unless an empty group is awaited.
INLINE void acquire_map(ulong map)
{
    __asm__ volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;\n"
                     "cp.async.bulk.commit_group;\n"
                     "cp.async.bulk.wait_group.read 0;"
                     :
                     : "l"(map)
                     : "memory");
}

// A gate is a barrier in local memory. It opens when its arrivals and the bytes that it expects have come.
INLINE void make_gate(uint gate, uint arrivals)
{
    __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;" : : "r"(gate), "r"(arrivals) : "memory");
}

INLINE void arrive(uint gate)
{
    __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" : : "r"(gate) : "memory");
}

INLINE void arrive_and_expect(uint gate, uint bytes)
{
    __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     :
                     : "r"(gate), "r"(bytes)
                     : "memory");
}

// Waits for an opening of that parity. One that never comes ends the kernel with an error, and does not hang it.
INLINE void await_gate(uint gate, uint parity)
{
    __asm__ volatile("{\n"
                     ".reg .pred p;\n"
                     ".reg .u32 tries;\n"
                     "mov.u32 tries, 0;\n"
                     "AGAIN:\n"
                     "mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1, 1000;\n"
                     "@p bra OPEN;\n"
                     "add.u32 tries, tries, 1;\n"
                     "setp.lt.u32 p, tries, 0x400000;\n"
                     "@p bra AGAIN;\n"
                     "trap;\n"
                     "OPEN:\n"
                     "}"
                     :
                     : "r"(gate), "r"(parity)
                     : "memory");
}

INLINE void load_box(uint box, ulong map, int column, int row, int matrix, uint gate)
{
    __asm__ volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3, %4}], [%5];"
        :
        : "r"(box), "l"(map), "r"(column), "r"(row), "r"(matrix), "r"(gate)
        : "memory");
}

// Makes this work-item's writes to local memory visible to the engine.
INLINE void publish_to_engine(void)
{
    __asm__ volatile("fence.proxy.async.shared::cta;" : : : "memory");
}

INLINE void store_box(uint box, ulong map, int column, int row, int matrix)
{
    __asm__ volatile("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%1, {%2, %3, %4}], [%0];\n"
                     "cp.async.bulk.commit_group;"
                     :
                     : "r"(box), "l"(map), "r"(column), "r"(row), "r"(matrix)
                     : "memory");
}

// Until the engine has read all but the last few boxes that this work-item stored.
#define AWAIT_BOXES(pending) __asm__ volatile("cp.async.bulk.wait_group.read %0;" : : "n"(pending) : "memory")
