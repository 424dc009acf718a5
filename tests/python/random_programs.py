"""Seeded programs of views, writes and exact arithmetic, which must leave the same values as NumPy.

A program is lines of Python. Each runs on NumPy's arrays and then on ours, which alias in the same
way, under a device that is drawn anew for the line. A failure prints the lines.
"""

import itertools
import random
from types import SimpleNamespace

import numpy as np
from oracle import same_values

import breakeven as be
import breakeven.numpy as bnp
from breakeven._core import _testing

DTYPES = ["bool", "int8", "uint8", "int16", "int32", "int64", "float16", "float32", "float64"]
MOST_ARRAYS = 8
STEPS = []


def moved(x, device):
    return x.copy() if x.device == device else x.to_device(device)


def same(x, *_):
    return x


def summed(first, terms):
    for term in terms:
        first = first + term
    return first


def blend(x, y):
    return x * y + (x + 1) * 2, x[::-1]


def bump(x, y):
    old = x + y
    x[:1] *= 2
    return old, x + x


# `new` gives the layout of our results. `apart` spares NumPy the overlaps that it gets wrong.
NUMPY = {
    "xp": np,
    "be": SimpleNamespace(eval=same, eval_async=same),
    "new": lambda x: np.array(x, order="C"),
    "apart": lambda x: x.copy() if isinstance(x, np.ndarray) else x,
    "moved": lambda x, _: x.copy(),
    "lent": same,
    "shared": same,
    "summed": summed,
    "blend": blend,
    "bump": bump,
}
ARRAYS = {
    "xp": be,
    "be": be,
    "new": same,
    "apart": same,
    "moved": moved,
    "lent": np.asarray,
    "shared": lambda a: be.asarray(a, copy=False),
    "summed": summed,
    "blend": be.fused(blend),
    "bump": be.fused(bump),
}
# Small work there is NumPy's own, with its layouts and its overlaps.
DROP_IN = ARRAYS | {
    "xp": bnp,
    "be": NUMPY["be"],
    "apart": lambda x: x.copy() if hasattr(x, "copy") else x,
    "moved": NUMPY["moved"],
    "shared": bnp.asarray,
    "blend": blend,
    "bump": bump,
}


def step(weight):
    def register(method):
        STEPS.extend([method] * weight)
        return method

    return register


class Program:
    """`devices` are names. `inputs` are pairs of our array and NumPy's, which it only reads.

    A `sparing` program leaves out what CUDA cannot interpret. One that `has_faults` makes the
    simulated device fail or fill now and then, and repeats a line that raises.
    """

    def __init__(
        self, seed, devices, side=6, names=ARRAYS, inputs=(), sparing=False, has_faults=False
    ):
        self.seed, self.random = seed, random.Random(seed)
        self.devices, self.side, self.sparing = devices, side, sparing
        self.has_faults = has_faults
        self.ours, self.theirs = dict(names), dict(NUMPY)
        self.is_drop_in = names is DROP_IN
        self.values = np.random.default_rng(seed)
        self.dtypes = self.random.sample(DTYPES, 3)
        self.lines, self.arrays, self.loans = [], [], []
        self.most_size = 4 * side * side
        self.numbers = itertools.count()
        for x, a in inputs:
            name = self.name()
            self.ours[name], self.theirs[name] = x, a
            self.define(f"new({name} + 1)")
        self.create()
        self.create()

    def run(self, step_count):
        try:
            for _ in range(step_count):
                self.random.choice(STEPS)(self)
                if len(self.arrays) > MOST_ARRAYS:
                    self.drop()
            self.random.shuffle(self.arrays)
            for name in self.arrays + self.loans:
                self.check(name)
        except Exception as error:
            error.add_note("\n".join([f"The program of seed {self.seed}:", *self.lines]))
            raise

    def check(self, name):
        actual, expected = self.persist(np.array, self.ours[name]), self.theirs[name]
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), name
        is_same = same_values(actual, expected, signed_zeros=False).all()
        assert is_same, f"{name} is\n{actual}\nand not\n{expected}"

    def do(self, line):
        """Returns False, and does nothing, if NumPy refuses the dtypes."""
        code = compile(line, "<line>", "exec")
        try:
            exec(code, self.theirs)
        except (TypeError, OverflowError):
            return False
        device = self.random.choice(self.devices)
        if self.chance(0.4):
            self.lines.append(line)
            try:
                self.persist(exec, code, self.ours)
                return True
            except ValueError as error:
                if "different devices" not in str(error):
                    raise
            self.lines.pop()
            device = self.random.choice([name for name in self.devices if name != "auto"])
        self.lines.append(f"with be.use_device({device!r}): {line}")
        with be.use_device(device):
            self.persist(exec, code, self.ours)
        return True

    def persist(self, function, *arguments):
        if self.has_faults and self.chance(0.2):
            fault = (
                self.one_of("allocate", "fill", "copy", "compile", "launch"),
                self.one_of(0, 1, 2),
            )
            self.lines.insert(-1, f"inject_fault{fault}")
            _testing.inject_fault(*fault)
        for _ in range(9 * self.has_faults):
            try:
                return function(*arguments)
            except (be.DeviceError, MemoryError) as error:
                self.lines.append(f"# Again, after {error}")
                _testing.set_simulated_capacity(1 << 33)
        return function(*arguments)

    def name(self):
        return f"v{next(self.numbers)}"

    def define(self, expression):
        name = self.name()
        if not self.do(f"{name} = {expression}"):
            return None
        self.arrays.append(name)
        return name

    def given(self, values):
        """Returns the name of a NumPy array that both sides have."""
        name = self.name()
        self.ours[name], self.theirs[name] = values, values.copy()
        self.lines.append(f"{name} = ...  # {values.dtype} {values.shape}")
        return name

    def chance(self, probability):
        return self.random.random() < probability

    def one_of(self, *choices):
        return self.random.choice(choices)

    def pick(self):
        name = self.random.choice(self.arrays)
        return name, self.theirs[name]

    def pick_target(self):
        """Returns a writable array, or a view of one."""
        name, a = self.pick()
        while not a.flags.writeable:
            name = self.define(f"new({name}.copy())")
            a = self.theirs[name]
        if self.chance(0.5):
            name += self.window(a.shape, [self.random.randint(1, length) for length in a.shape])
        return name, eval(name, self.theirs)

    def span(self, length, count):
        stride = self.one_of(1, 1, 2, 3)
        stride = stride if (count - 1) * stride < length else 1
        first = self.random.randrange(length - (count - 1) * stride)
        last = first + (count - 1) * stride
        if self.chance(0.2):
            return f"{last}:{first - 1 if first else ''}:{-stride}"
        return f"{first}:{last + 1}:{stride}"

    def window(self, shape, wanted):
        """Returns a subscript of `shape` whose result broadcasts to `wanted`."""
        extra = max(len(shape) - len(wanted), 0)
        parts = [str(self.random.randrange(-length, length)) for length in shape[:extra]]
        for length, count in zip(shape[extra:], wanted[extra - len(shape) :], strict=False):
            parts.append(self.span(length, count if count <= length else 1))
        return f"[{', '.join(parts)}]"

    def operand(self, shape):
        if self.chance(0.15):
            return str(self.random.randint(-3, 3))
        return self.array_operand(shape)

    def array_operand(self, shape):
        name, a = self.pick()
        if self.chance(0.1):
            return f"{name}{self.window(a.shape, ())}"
        if self.chance(0.25) and a.ndim == 2:
            name, a = f"{name}.T", a.T
        return name if a.shape == shape and self.chance(0.7) else name + self.window(a.shape, shape)

    def indices(self, length):
        count = self.random.randint(1, length + 1)
        name = self.given(self.values.integers(-length, length, count))
        return f"xp.asarray({name})" if self.chance(0.5) else name, count

    def mask(self, name, a):
        return f"{name} {self.one_of('<', '>', '!=')} {self.operand(a.shape)}"

    @step(2)
    def create(self):
        side = self.side
        rows, columns = (self.random.randint((side + 1) // 2, side) for _ in range(2))
        shape = self.one_of((side, side), (side, side), (rows, columns), (rows * columns,))
        shape = (2, rows, columns) if self.chance(0.15) else shape
        dtype = self.random.choice(self.dtypes)
        if self.chance(0.7):
            # Whole numbers never become subnormal, which WebGPU may flush.
            values = self.given(self.values.integers(-9, 10, shape).astype(dtype))
            self.define(f"xp.asarray({values}, copy=True)")
        elif self.chance(0.5):
            self.define(f"xp.full({shape}, {self.random.randint(0, 3)}, dtype='{dtype}')")
        else:
            self.define(f"xp.arange({np.prod(shape)}).astype('{dtype}').reshape({shape})")

    @step(6)
    def view(self):
        name, a = self.pick()
        wanted = [self.random.randint((length + 1) // 2, length) for length in a.shape]
        views = [f"{name}{self.window(a.shape, wanted)}", f"{name}[...]", f"xp.flip({name})"]
        views += [f"xp.permute_dims({name}, {self.random.sample(range(a.ndim), a.ndim)})"]
        if a.ndim > 1:
            views += [f"{name}{self.window(a.shape, wanted[1:])}", f"{name}[..., -1]"]
        if a.ndim < 3 and 2 * a.size <= self.most_size:
            views += [f"{name}[:, None]", f"xp.broadcast_to({name}, {(2, *a.shape)})"]
        # Whether this copies depends on the layout.
        copy = ".copy()" if self.is_drop_in else ""
        views += [f"{name}.reshape({shape}){copy}" for shape in (-1, a.shape[::-1])]
        self.define(self.random.choice(views))

    @step(8)
    def combine(self):
        name, a = self.pick()
        other = self.operand(a.shape)
        forms = ["{} + {}", "{} - {}", "{1} - {0}", "{} * {}", "{} < {}", "xp.maximum({}, {})"]
        # The sum refuses an integer that does not fit, which `where` in NumPy 2.4 would wrap.
        forms += ["xp.where({0} > {1}, {0} + {1}, {1})", "-xp.abs({})", "{0} * {0} + {1}"]
        forms += ["{} ^ {}", "xp.minimum({}, {})"]
        self.define(f"new({self.random.choice(forms).format(name, other)})")

    @step(1)
    def chain(self):
        """Passes the limits on a graph's ops and inputs."""
        name, a = self.pick()
        count = self.one_of(3, 3, 20) if a.size < 2000 and not self.sparing else 3
        terms = ", ".join(self.operand(a.shape) for _ in range(count))
        self.define(f"new(summed({name}, [{terms}] * {self.one_of(1, count // 5 + 1)}))")

    @step(1)
    def call_fused(self):
        # One that writes could not be repeated after a fault.
        function = "blend" if self.has_faults else self.one_of("blend", "bump")
        name, a = self.pick_target()
        if a.dtype.kind != "b":
            self.define(f"new({function}({name}, {self.array_operand(a.shape)})[0])")

    @step(1)
    def fill_in_parts(self):
        source, a = self.pick()
        name = self.define(f"xp.empty({a.shape}, dtype='{a.dtype}')")
        cut = self.random.randint(0, len(a))
        self.do(f"{name}[:{cut}] = {source}[:{cut}]")
        self.do(f"{name}[{cut}:] = {self.one_of(1, f'{source}[-1]')}")

    @step(3)
    def copy(self):
        name, a = self.pick()
        dtype = self.random.choice(self.dtypes)
        forms = [f"{name}.copy()", f"moved({name}, '{self.random.choice(self.devices)}')"]
        # A float that an integer cannot hold has no specified value.
        if a.dtype.kind != "f" or "int" not in dtype:
            forms.append(f"{name}.astype('{dtype}')")
        self.define(f"new({self.random.choice(forms)})")

    @step(3)
    def reduce(self):
        name, a = self.pick()
        kind = self.one_of("max", "min", "argmax", "any", "max" if a.dtype.kind == "f" else "sum")
        axis = self.one_of(None, -1, -1, self.random.randrange(a.ndim))
        total = f"xp.{kind}({name}, axis={axis}, keepdims=True)"
        if self.sparing:
            self.check(self.define(f"new({total})"))
        else:
            self.define(f"new({self.one_of(total, f'{name} - {total}')})")

    @step(3)
    def rearrange(self):
        name, a = self.pick()
        axis = self.random.randrange(a.ndim)
        forms = [f"xp.sort({name}, axis={axis})", f"xp.roll({name}, 2, axis={axis})"]
        forms += [f"xp.take({name}, {self.indices(a.shape[axis])[0]}, axis={axis})"]
        if 2 * a.size <= self.most_size:
            forms += [f"xp.concat([{name}, xp.flip({name})], axis={axis})"]
            forms += [f"xp.concat([{name}[{self.mask(name, a)}], {name}.reshape(-1)[:1]])"]
        if a.dtype.kind != "f":
            forms += [f"xp.cumulative_sum({name}, axis={axis})"]
        if a.dtype.kind in "iu" and a.ndim == 2 and a.size < 1000 and not self.sparing:
            forms += [f"{name} @ {name}.T + 1"] * (len(a) <= self.side)
        self.define(f"new({self.random.choice(forms)})")

    @step(9)
    def write(self):
        name, a = self.pick_target()
        source = self.operand(a.shape)
        if self.chance(0.2):
            source = f"{source} + {self.operand(a.shape)}"
        if self.chance(0.6):
            self.do(f"{name} {self.one_of('+=', '-=', '*=')} {source}")
        else:
            self.assign(f"{name}[...]", a, source)

    def assign(self, target, a, source):
        try:
            fits = np.can_cast(np.result_type(a, eval(source, self.theirs)), a.dtype, "same_kind")
        except (TypeError, OverflowError):
            return
        if fits:
            self.do(f"{target} = apart({source})")

    @step(2)
    def write_element(self):
        name, a = self.pick_target()
        self.assign(name + self.window(a.shape, ()), a, self.operand(()))

    @step(2)
    def scatter(self):
        name, a = self.pick_target()
        indices, count = self.indices(len(a))
        if self.chance(0.3):
            self.do(f"{name}[{indices}] += 1")
        else:
            self.assign(f"{name}[{indices}]", a, self.operand((count, *a.shape[1:])))

    @step(2)
    def write_where(self):
        name, a = self.pick_target()
        mask = self.mask(name, a)
        source = self.one_of(self.operand(()), f"{name}[{mask}] * 2")
        self.assign(f"{name}[{mask}]", a, source)

    @step(2)
    def lend(self):
        """NumPy gets a view, writes through it, and may hand it back as another array."""
        if not self.loans or self.chance(0.5):
            name = self.name()
            self.do(f"{name} = lent({self.pick_target()[0]})")
            self.loans.append(name)
        name = self.random.choice(self.loans)
        self.do(f"{name}[{self.one_of(0, -1, '::2')}] = {self.random.randint(0, 9)}")
        if self.chance(0.3):
            self.define(f"shared({name})")
        if self.chance(0.6):
            self.check(name)
            self.loans.remove(name)
            self.do(f"{name} = None")

    @step(3)
    def read(self):
        name, _ = self.pick()
        if self.chance(0.3):
            self.lines.append(f"numpy.array({name})")
            self.check(name)
        else:
            self.do(self.one_of(f"be.eval({name}, {self.pick()[0]})", f"be.eval_async({name})"))

    @step(4)
    def drop(self):
        if len(self.arrays) > 2:
            self.do(f"{self.arrays.pop(self.random.randrange(len(self.arrays)))} = None")
