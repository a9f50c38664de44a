"""Random programs free of undefined behaviour, which mean the same for a GPU lane and a CPU thread."""

import random

SLOTS = 8
INTEGERS = ["u8", "i8", "u16", "i16", "u32", "u32", "u32", "i32", "i32", "u64", "i64", "u128", "i128", "bool"]
REALS = ["float", "double"]

PRELUDE = f"""
typedef unsigned char u8; typedef signed char i8; typedef unsigned short u16; typedef short i16;
typedef unsigned u32; typedef int i32; typedef unsigned long long u64; typedef long long i64;
typedef unsigned __int128 u128; typedef __int128 i128;
typedef u32 quad __attribute__((vector_size(16)));
struct Record {{ u8 tag; u64 wide; i16 pair[3]; float real; }};
// `u` is the same in all lanes. Each lane has {SLOTS} cells of its own, `stride` apart.
struct Env {{ u32 u, lane, stride; const u32 *table; u32 *cells; }};
template <class T> DEV T quotient(T a, T b) {{ return b == 0 || b == T(-1) ? a : a / b; }}
template <class T> DEV T residue(T a, T b) {{ return b == 0 || b == T(-1) ? b : a % b; }}
template <class T> DEV T tame(T a) {{ return a > T(-1e6) && a < T(1e6) ? a : T(0.5); }}
template <class T> DEV T sum_or_zero(T a, T b) {{ T r; return __builtin_add_overflow(a, b, &r) ? 0 : r; }}
template <class T> DEV T product_or_one(T a, T b) {{ T r; return __builtin_mul_overflow(a, b, &r) ? 1 : r; }}
DEV void swap(u32 &a, u32 &b) {{ u32 t = a; a = b; b = t; }}
DEV Record bump(Record r, u32 by) {{ r.pair[by % 3] ^= by; r.wide += r.tag; return r; }}
#ifdef __clang__
// Lets one lane through at a time, so that each runs ahead of those that still wait.
DEV int gate;
#define TURNSTILE {{ while (atomicCAS(&gate, 0, 1)) {{}} atomicExch(&gate, 0); }}
#else
#define TURNSTILE
#endif
struct Base {{ DEV virtual u32 apply(u32 x) const {{ return x + 1; }} }};
struct Scaled : Base {{ u32 k; DEV u32 apply(u32 x) const override {{ return x * k; }} }};
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.functions = []
        self.names = 0
        self.overtakes = False

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def leaf(self):
        if self.random.random() < 0.6:
            return self.pick(list(self.variables))
        constant = self.pick(
            [0, 1, 2, 3, 7, 31, 255, 2**31, 2**32 - 1, 2**63 + 5, self.random.getrandbits(32)]
        )
        return self.pick(
            [f"{constant}ull", f"{constant % 9}u", "u", "u", "lane", "record.wide", "record.pair[1]"]
        )

    def value(self, kind, depth=2):
        """An expression of type `kind`."""
        if kind in REALS:
            return self.real(kind, depth)
        if depth == 0:
            leaf = self.leaf()
            return f"({kind})(i64){leaf}" if self.variables.get(leaf) in REALS else f"({kind}){leaf}"
        a, b = (self.value(kind, self.random.randrange(depth)) for _ in range(2))
        word, index = self.value("u32", depth - 1), self.value("u32", 0)
        wraps = {"64": "u64", "28": "u128"}.get(kind[-2:], "u32")
        bits = 1 if kind == "bool" else int(kind[1:])
        options = [
            *(f"({wraps}){a} {sign} ({wraps}){b}" for sign in "+-*&|^++"),
            f"({wraps}){a} << {word} % {bits}",
            f"{a} >> {word} % {bits}",
            f"{self.condition(depth - 1)} ? {a} : {b}",
            self.value(self.pick(INTEGERS), depth - 1),
            f"(i64){self.real(self.pick(REALS), depth - 1)}",
            f"table[{word} % 512]",
            f"table[lane % 256 + {index} % 4 + u % 8]",
            f"((const {self.pick(['u8', 'i16', 'u64'])} *)table)[{word} % 256]",
            f"cells[{index} % {SLOTS} * stride]",
            f"local[{word} % 5]",
            f"vector[{index} % 4]",
            f"__builtin_{self.pick(['popcount', 'clz', 'ctz', 'bswap32'])}({word} | 256)",
            f"{word} << 7 | {word} >> 25",
        ]
        if kind != "bool":
            options += [f"{helper}<{kind}>({a}, {b})" for helper in ("quotient", "residue", "sum_or_zero")]
            options += [f"product_or_one<{kind}>({a}, {b})"] * (bits <= 64)
        return f"({kind})({self.pick(options)})"

    def real(self, kind, depth):
        if depth == 0:
            return f"tame(({kind}){self.leaf()})"
        a, b = self.real(kind, depth - 1), self.real(kind, 0)
        suffix = "f" * (kind == "float")
        options = [f"{a} {sign} {b}" for sign in "+-*/"]
        options += [f"__builtin_{name}{suffix}({a})" for name in ("sqrt", "floor", "fabs", "round")]
        options += [
            f"__builtin_fma{suffix}({a}, {b}, -{b})",
            f"({kind}){self.real(self.pick(REALS), depth - 1)}",
        ]
        return f"tame<{kind}>({self.pick(options)})"

    def condition(self, depth=1):
        kind = self.pick(INTEGERS[:-1] + REALS)
        sign = self.pick(["<", "<=", ">", ">=", "==", "!="])
        compared = f"{self.value(kind, depth)} {sign} {self.value(kind, 0)}"
        simple = self.pick(
            [f"u >> {self.random.randrange(8)} & 1", f"lane % {self.random.randrange(2, 9)} == 1"]
        )
        both = [f"({simple}) {logic} {compared}" for logic in ("&&", "||")]
        return f"({self.pick([compared, simple, simple, *both])})"

    def block(self, depth, in_loop):
        outer = dict(self.variables)
        body = " ".join(self.statement(depth, in_loop) for _ in range(self.random.randint(1, 3)))
        self.variables = outer
        return f"{{\n{body}}}"

    def loop(self, depth):
        counter, bound = self.name("c"), self.pick(["3", "u % 4", "lane % 5", f"{self.value('u32', 1)} % 4"])
        self.variables[counter] = "counter"
        body = self.block(depth - 1, True)
        return self.pick(
            [
                f"u32 {counter} = 0; for (u32 n = {bound}; {counter} < n; {counter}++) {body}",
                f"u32 {counter} = 0; do {body} while (++{counter} < 4 && {self.condition()});",
            ]
        )

    def tangle(self, depth, in_loop):
        """A loop with two ways in."""
        count, top, middle = self.name("n"), self.name("top"), self.name("middle")
        first, second = self.block(depth - 1, in_loop), self.block(depth - 1, in_loop)
        return (
            f"{{ u32 {count} = 0; if {self.condition()} goto {middle}; {top}: {first} {middle}: {second} "
            f"if (++{count} < 3 && {self.condition()}) goto {top}; }}"
        )

    def call(self):
        argument = f"env, {self.value('u32', 1)}, {self.value('u64', 0)}"
        options = [f"(fuel ? {self.current}({argument}, fuel - 1) : 5)"] * self.recursive
        if self.functions:
            one, other = self.pick(self.functions), self.pick(self.functions)
            options += [f"{one}({argument}, 1)", f"({self.condition(0)} ? {one} : {other})({argument}, 0)"]
        options.append(
            f"({self.condition(0)} ? &base : (const Base *)&scaled)->apply({self.value('u32', 1)})"
        )
        return self.pick(options)

    def statement(self, depth, in_loop):
        target = self.pick([name for name, kind in self.variables.items() if kind != "counter"])
        choice = self.random.randrange(18 if depth else 11)
        if choice == 0:
            kind, name = self.pick(INTEGERS + REALS), self.name("v")
            text = f"{kind} {name} = {self.value(kind)};"
            self.variables[name] = kind
        elif choice < 4:
            text = f"{target} = {self.value(self.variables[target])};"
        elif choice == 4:
            text = f"x = x * 31 + {self.value('u32')};"
        elif choice == 5:
            text = f"s = s * 3 + {self.pick(['u', '1', 'table[s % 512]'])};"
        elif choice == 6:
            index = self.value("u32", 0)
            place = self.pick(
                [f"cells[{index} % {SLOTS} * stride]", f"local[{index} % 5]", f"vector[{index} % 4]"]
            )
            text = f"{{ u32 t = {self.value('u32')}; {place} = t; }}"
        elif choice == 7:
            options = [
                "record = bump(record, x);",
                "swap(local[0], local[x % 5]);",
                "vector += vector * (x >> 3);",
            ]
            text = self.pick([*options, "{ u32 t = x; x = y; y = t; }"])
        elif choice == 8:
            text = f"{{ u32 t = {self.call()}; x += t; }}"
        elif choice < 11:
            text = (
                f"if {self.condition()} {self.pick(['break', 'continue'] * 2 * in_loop + ['return x ^ s'])};"
            )
        elif choice < 14:
            text = f"if {self.condition()} {self.block(depth - 1, in_loop)}"
            text += f" else {self.block(depth - 1, in_loop)}" * (choice == 11)
        elif choice < 16:
            text = self.loop(depth)
        elif choice == 16:
            labels = [*(f"case {n}" for n in self.random.sample(range(6), 3)), "default"]
            cases = (f"{label}: {self.block(0, in_loop)} {self.pick(['break;', ''])}" for label in labels)
            text = f"switch ({self.pick(['u', 'lane', 'x'])} % 6) {{ {' '.join(cases)} }}"
        else:
            text = self.tangle(depth, in_loop)
        return text + " TURNSTILE" * (self.overtakes and self.random.random() < 0.15) + "\n"

    def function(self, inline):
        """Returns `DEV u32 name(Env, u32, u64, u32)`, whose name is then the last of `functions`."""
        self.current, self.recursive = self.name("f"), not inline and self.random.random() < 0.4
        self.variables = {"x": "u32", "y": "u64", "s": "u32"}
        body = "".join(self.statement(2 + inline, False) for _ in range(3 + 2 * inline))
        total = " + ".join(f"(u64)(i64){name} * {2 * n + 1}" for n, name in enumerate(self.variables))
        self.functions.append(self.current)
        return f"""
DEV {"__attribute__((noinline))" * (not inline)} u32 {self.current}(Env env, u32 x, u64 y, u32 fuel) {{
const u32 u = env.u, lane = env.lane, stride = env.stride, *table = env.table; u32 *cells = env.cells;
u32 s = u, local[5] = {{x, 1, 2, u, 4}}; quad vector = {{x, 2, u, lane}};
Record record = {{(u8)x, y, {{1, (i16)x, 3}}, 2.5f}}; Base base; Scaled scaled; scaled.k = x;
{body}
u64 total = {total} + local[1] + vector[2] + record.wide;
return total ^ total >> 32;
}}"""


# How a kernel calls its function: plainly; under a lock that lanes of one wave contend for; with turnstiles
# all through it; or with lanes meeting from both sides of a branch. The last three need NVIDIA's scheduling.
# All end by swapping with the neighbour lane, which only works if the wave has come together again.
WRAPPERS = {
    "plain": "r = CALL;",
    "locked": "while (atomicCAS(lock, 0, 1)) {} r = CALL; atomicExch(lock, 0); __syncwarp();",
    "overtaking": "r = CALL; __syncwarp();",
    "meeting": "if (i % 3) { r = CALL; __syncwarp(); } else { __syncwarp(); r = CALL; } __syncwarp();",
}


def program(seed, wrappers):
    """One source for both sides. Entry `k<n>` is a kernel under clang and a plain function under g++."""
    generator = Generator(seed)
    parts = []
    for number, wrapper in enumerate(wrappers):
        generator.functions, generator.overtakes = [], wrapper == "overtaking"
        parts += [generator.function(inline) for inline in (False, False, True)]
        # The cells are interleaved or contiguous, to vary the pattern of the accesses.
        env = (
            "Env{u, i, n, table, cells + i}" if number % 2 else f"Env{{u, i, 1, table, cells + i * {SLOTS}}}"
        )
        call = f"{generator.functions[-1]}({env}, table[i % 512], i * 0x100000001b3ull, 2)"
        head = f"k{number}(const u32 *table, u32 *cells, u32 *out, int *lock, u32 u, u32 n)"
        parts.append(f"""
#ifdef __clang__
extern "C" __global__ void {head} {{
  u32 i = blockIdx.x * blockDim.x + threadIdx.x, r;
  {WRAPPERS[wrapper].replace("CALL", call)}
  out[i ^ 1] = __shfl_xor_sync(__ballot_sync(__activemask(), 1), r, 1);
}}
#else
extern "C" void {head} {{ for (u32 i = 0; i < n; i++) out[i] = {call}; }}
#endif""")
    header = (
        "#ifdef __clang__\n#pragma clang fp contract(off)\n#define DEV __device__\n#else\n#define DEV\n#endif"
    )
    return header + PRELUDE + "".join(parts)
