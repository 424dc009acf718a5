"""Calls that must give the same in NumPy and in breakeven.numpy. `#` separates the programs.

They see `np` and these arrays: `v` and `w` (12 floats), `m` (4x3), `s` (3x3, positive definite),
`t` (2x3x4 float32), `i` (12 small integers), `k` (indices below 3), `b` (12 booleans), `z` (4x3
complex) and `n` (floats with NaNs). The value of the last expression is compared, and so are the
arrays afterwards.
"""


def lines(text):
    return [
        part.strip() for line in text.splitlines() for part in line.split(" # ") if part.strip()
    ]


# With large arrays, NumPy must have no part in these.
NATIVE = lines("""
    v + w # 2 - v # v * np.float32(2) # np.float64(2) * t # i / 2 # i // 2 # i % 3 # v ** 2
    2.0 ** v # -v # +v # abs(z) # ~b # b & (v > 0) # i | 1 # i ^ i[::-1] # i << 2 # i >> 1
    divmod(i, 4) # m @ s # v == w # v != v # v <= 0 # 0 < i # m + [1, 2, 3] # v[:, None] * w
    t * 2.5 # i + True # v += w # v[1:] -= v[:-1] # t *= v[:4] # i //= 2 # m @= s # s += s.T
    b ^= True # v **= 2 # v[3] # m[1, 2] # m[-1] # m[:, 1] # t[..., None, ::2] # v[b] # m[k]
    m[k, k] # m[:, [2, 0]] # v[i[0]] # m[1, 1, ...] # v[b] = 0 # m[k] = 7 # m[1:, :2] = s[:, 1:]
    i[:] = v # m[0] = [1, 2, 3] # v[2] = v[3] # np.add(v, w, out=v) is v # np.multiply(v, 2, w) is w
    np.sin(v, out=(w,)) is w # np.exp(v, out=None) # np.matmul(m, s, out=m) is m
    m.sum(axis=0, out=v[:3]) # np.clip(v, -1, 1, v) is v # np.add.reduce(m)
    np.multiply.reduce(m, 1) # np.maximum.reduce(m, axis=None) # np.minimum.reduce(t)
    np.logical_and.reduce(b) # np.logical_or.reduce(b) # np.subtract.outer(m, v) # np.outer(v, m)
    np.empty((2, 3), int).shape # np.zeros(5) # np.ones((2, 3), "f4") # np.zeros((2, 2), dtype=bool)
    np.full((2, 2), 7) # np.full(3, 2.7, int) # np.full(3, np.float32(1)) # np.empty_like(t).dtype
    np.zeros_like(m) # np.ones_like(i, float) # np.full_like(i, 2.7) # np.arange(5)
    np.arange(0, 1, 0.1) # np.arange(9, 2, -2, dtype=float) # np.linspace(0, 1, 7)
    np.linspace(-2, 3.5, 9, endpoint=False) # np.eye(3) # np.eye(3, 4, 1, int) # np.identity(2)
    np.meshgrid(v, i) # np.tril(m) # np.triu(m, 1) # np.meshgrid(v, w, indexing="ij")
    np.array(v) is v # np.array(v, np.float32) # np.asarray(v) is v
    np.asanyarray(v, dtype=float) is v # np.asarray(i, complex) # np.ascontiguousarray(m) is m
    np.ascontiguousarray(m.T)[0] = 0 # np.copy(v)[0] = 0 # v.copy()[0] = 0 # copy.copy(v)
    v.astype(int) # v.astype("f8", copy=False) is v # np.astype(i, np.uint8) # np.shape(m)
    np.ndim(t) # np.size(t) # np.iscomplexobj(z) # np.isrealobj(z) # np.atleast_1d(v) is v
    np.atleast_2d(v) # np.reshape(v, (3, -1)) # v.reshape(3, 4)[0] = 0 # v.reshape((2, 6))
    m.T.reshape(-1) # m.ravel()[0] = 0 # v[::2].ravel()[0] = 0 # np.ravel(m.T) # m.flatten()[0] = 0
    m.T[0] = 0 # t.mT # np.transpose(t, (1, 0, 2)) # t.transpose() # t.transpose(2, 0, 1)
    t.transpose((2, 0, 1)) # np.permute_dims(t) # np.swapaxes(t, 0, -1) # t.swapaxes(0, 1)
    np.squeeze(m[None, :, None]) # m[None].squeeze(0) # np.expand_dims(m, 1) # np.flip(m)
    np.flipud(m) # np.fliplr(m) # np.moveaxis(t, 0, -1) # np.matrix_transpose(t)
    np.broadcast_to(v, (2, 12)) # np.nonzero(b) # b.nonzero() # np.flatnonzero(m > 0)
    np.roll(m, 1) # np.roll(m, (1, -1), (0, 1)) # np.tile(v, 2) # np.repeat(m, 2)
    m.repeat([1, 2, 0], axis=1) # np.diff(v) # np.diff(m, 2, 0) # np.diff(b) # np.pad(m, 1)
    np.pad(i, 2, constant_values=9) # np.copyto(v, w) # v.fill(3) # np.take(m, k)
    m.take(k, axis=1) # np.take_along_axis(s, k[:, None], 1) # np.concatenate([v, i])
    np.concat((m, s)) # np.concatenate([m, m], None) # np.concatenate([t, t], axis=-1)
    np.stack([v, w], 1) # np.vstack([v, w]) # np.hstack([v, 1]) # np.hstack((m, m))
    np.column_stack([v[:4], m]) # np.where(b, v, 0) # np.where(b) # np.where(t > 0, t, 0.0)
    np.isclose(v, v + 1e-7) # np.isclose(n, n) # np.allclose(v, w, atol=9) # np.clip(v, -1, None)
    i.clip(1, 3) # np.round(v) # np.around(v, 2) # t.round(1) # z.conj() # v.conjugate() is v
    np.real(z * 2) # np.imag(z * 2) # (z * 2).real # (z * 2).imag # np.sum(m) # m.sum(0) # np.sum(b)
    t.sum((0, 2), np.float64, keepdims=True) # np.prod(m, 1) # i.prod() # np.mean(i) # m.mean(-1)
    np.std(m, ddof=1) # m.std(0) # np.var(t, axis=1, keepdims=True) # m.var(ddof=1) # np.max(n)
    m.max(0) # np.min(m, axis=1) # i.min() # np.amax(m) # np.amin(m, 0) # np.ptp(m, 0)
    np.argmax(m) # n.argmax() # np.argmin(m, 1) # m.argmin(axis=0, keepdims=True) # np.all(b)
    b.all() # np.any(m > 1, 0) # b.any() # np.count_nonzero(b) # np.count_nonzero(m > 0, axis=0)
    np.cumsum(m) # b.cumsum() # np.cumprod(m, 1) # i.cumprod(dtype=float) # np.sort(m, axis=None)
    np.sort(n) # m.sort(0) # np.argsort(v) # i.argsort(kind="stable") # np.unique(i)
    np.unique(v.round(), return_counts=True) # np.isin(i, [1, 2]) # np.searchsorted(np.sort(v), w)
    np.sort(i).searchsorted(i, "right") # np.dot(v, w) # m.dot(s) # np.fft.fft(v)
    np.fft.ifft(z, 5, 0, "ortho") # np.fft.rfft(t) # np.fft.irfft(z, n=5) # np.fft.hfft(z)
    np.fft.ihfft(v) # np.fft.fft2(m) # np.fft.ifft2(z) # np.fft.rfft2(t)
    np.fft.irfft2(z, s=(4, 5)) # np.fft.fftn(t) # np.fft.ifftn(z, norm="forward")
    np.fft.rfftn(t, (2, 6), (0, 2)) # np.fft.irfftn(z) # np.fft.fftshift(m)
    np.fft.ifftshift(m, axes=1) # np.fft.fft(i)
    np.array([v, i]) # np.array((m, m), int) # np.dot(t, m) # np.dot(t, 2.0) # np.vdot(z, z)
    np.tensordot(t, m, 1) # np.tensordot(m, m) # np.einsum("ij,kj", m, s, optimize=True)
    np.convolve(v, k) # np.convolve(v, w[:4], "same") # np.convolve(i, [1, 2], "valid")
    np.correlate(z.ravel(), z[0]) # np.correlate(v, w[:4], "same") # np.correlate(v, k, "full")
    np.linalg.cholesky(s) # np.linalg.det(s) # np.linalg.inv(s) # np.linalg.slogdet(s)
    r = np.linalg.eig(s); r.eigenvalues.dtype, abs(s @ r[1] - r[1] * r[0]).max() < 1e-12
    r = np.linalg.eigh(s, "U"); r.eigenvalues, abs(r.eigenvectors) # np.linalg.eigvalsh(s)
    np.sort(np.linalg.eigvals(s)) # np.linalg.matrix_power(s, -2) # np.linalg.matrix_rank(m)
    np.linalg.norm(z) # np.linalg.norm(m, 1, axis=0) # np.linalg.pinv(m) # np.linalg.svdvals(t)
    r = np.linalg.qr(m); r.Q @ r.R # abs(np.linalg.qr(m, "r")) # np.linalg.solve(s, k)
    r = np.linalg.svd(m, False); r.U * r.S @ r.Vh # np.linalg.svd(z, compute_uv=False)
    np.linalg.lstsq(m, v[:4], rcond=None) # v @ w # i @ i # t**3 # i**3 # abs(v) ** -1.5
""")

# These reach NumPy, by a keyword, an operand or a function that we lack.
FALLBACKS = lines("""
    np.add(v, w, out=w, where=b) # np.add(t, t, dtype=float) # np.add(i, i, out=v)
    np.add(v[0], 1, out=w) # np.multiply(v, 2, out=i, casting="unsafe") # np.sum(v, where=b)
    v.sum(initial=5) # t.mean(dtype=float) # m.sum(0, None, v[:3]) # np.std(m, 0, None, None, 1)
    t.sum(axis=(0, 1), out=v[:4]) # v.max(initial=9) # np.add.at(v, [0, 0, 1], 1)
    np.add.reduceat(v, [0, 4]) # np.maximum.accumulate(v) # np.modf(v) # v.reshape(3, 4, order="F")
    m.ravel("F") # np.zeros((2, 3), order="F").strides # m.copy("F").strides
    np.zeros_like(m, shape=(2,)) # np.linspace(0, 1, 5, retstep=True)
    np.linspace(0, 9, 5, dtype=int) # np.arange(0.5, 5, 1.5, dtype=int) # np.unique(n)
    np.unique(i, return_inverse=True) # z < 0 # z.max() # np.searchsorted(np.sort(t, None), 0.1)
    np.pad(v, 1, "wrap") # np.round(i, -1) # np.rint(i) # v == None # v.astype(str)
    i.astype(object) * 2 # i.astype("M8[D]") # v.astype(">f8").dtype # np.zeros(2, "i4,f4")
    v.astype(np.longdouble) + v # np.full(2, "a") # v * np.ma.masked_less(w, 0)
    np.where(b, "a", "b") # np.add(np.ma.masked_less(w, 0), v) # np.median(m, axis=0)
    np.nanmean(n) # np.histogram(v, 3) # np.interp(v, [0, 1], [2, 3]) # np.gradient(m)
    np.split(v, 3)[1][0] = 0 # np.fill_diagonal(s, 0) # np.put(v, [1], 5) # np.place(v, b, [1, 2])
    v.view(np.int64)[0] = 0 # np.array([[v], [w]]) # np.cov(m.T) # np.block([[s, s], [m, m]])
    np.apply_along_axis(np.sum, 0, m) # np.r_[v, 0, w] # np.c_[v, w] # np.mgrid[:2, :3]
    np.ogrid[:2, :3] # v.tolist() # m.item(3) # v.tobytes() # np.polyfit(v, w, 1)
    np.random.seed(1); np.random.rand(3), np.random.randint(9)
    np.random.seed(2); np.random.shuffle(m)
    np.random.seed(3); rows = list(m); np.random.shuffle(rows); rows
    np.random.default_rng(4).shuffle(v)
    g = np.random.default_rng(5); g.normal(v), g.choice(i, 3), g.random()
    np.random.RandomState(6).randn(2) # np.random.default_rng(7).random(out=v) is v
    np.random.default_rng(i).integers(99, size=2)
""")

# These run no kernel worth reporting, or raise.
OTHERS = lines("""
    m.shape, m.ndim, m.size, m.dtype, m.itemsize, m.nbytes, m.strides, len(m), m.device # list(m)
    list(v) # repr(m), str(z), f"{v[0]:.2f} {v.sum():8.1e}" # {i[0]: 1}[int(i[0])] # [1, 2, 3][k[0]]
    list(range(i.max()))
    isinstance(v.sum(), float), isinstance(v, np.ndarray)
    isinstance(v[0], np.ndarray), np.isscalar(v[0])
    isinstance(np.array(["a"]), np.ndarray)
    isinstance(np.sin, np.ufunc), isinstance(np.sum, np.ufunc)
    v.dtype == np.float64, v.dtype.kind, np.issubdtype(i.dtype, np.integer), np.result_type(t, i)
    np.finfo(t.dtype).eps # v[1:].base is v, v[1:][1:].base is v, (v + 1).base # v[0] in v
    bool(v[:1]) # z.real[0] = 0 # z.imag = 1 # np.real(z)[...] = 0 # x = (z * 2).real; x[0] = 1; x
    m.flat[5] = 0 # v.flags.writeable = False; v + 1; v[0] = 1 # v.setflags(write=False); v += 1
    v[1:].flags.c_contiguous # x = v + 0; x.resize(14); x + 1 # v[1:].resize(3) # v.view(np.ndarray)
    np.ndarray((2,), int, i) # pickle.loads(pickle.dumps(m.T))
    pickle.loads(pickle.dumps(np.add))(v, 1) # copy.deepcopy([v]) # np.vectorize(max)(v, w)
    np.float32(v) # np.poly1d([1, 2])(v) # sum(m) # np.add.nin, np.sin.__name__
    bytes(memoryview(v)) # np.from_dlpack(v)[0] = 0 # np.array(5).sum() # np.array(5)[()]
    np.zeros(0).sum() # np.zeros((0, 3)) + 1 # np.sum([1, 2]) # np.sqrt(4) # np.add(1, 2.0)
    np.reshape([1, 2], (2, 1)) # v + m # v[12] # m[0, 0, 0] # v[1.5] # m[b] # v[[99]] = 0 # m.sum(2)
    v.reshape(5) # m @ m # i += 0.5 # i ** -1 # b - b # bool(v) # hash(v) # len(np.array(1))
    iter(np.array(1)) # del v[0] # v.colour = 1 # v.sum(colour=1) # np.zeros(-1) # np.zeros(0).max()
    v + "a" # v[::0] # np.sort(v, out=w) # np.float # np.broadcast_to(v, (2, 12))[0] = 1
    np.concatenate([v, m]) # i.astype("i1") + 300 # np.sin() # np.fft.fft(v, 0)
    np.linalg.inv(s * 0) # np.linalg.cholesky(-s) # np.linalg.solve(m, v)
    np.einsum("i,j->k", v, v)
    with np.errstate(under="raise"): v * 1e-200 * 1e-200
    for x in np.nditer(v, op_flags=["readwrite"]): x[...] = 1
    np.testing.assert_allclose(v, v + 1e-12) # np.testing.assert_array_equal(v, w)
    np.testing.assert_equal([v, i], [v + 0, i]) # np.testing.assert_equal(v, w)
    np.testing.assert_almost_equal(v, v + 1e-12) # np.polynomial.Polynomial(k)(v)
    np.polynomial.chebyshev.chebval(k, s) # np.polynomial.polynomial.polygrid2d(k, v, s)
    np.lib.stride_tricks.sliding_window_view(v, 3) # np.emath.sqrt(v) # np.arange(12)[b]
    m[np.array(1)][0] = 0 # v[np.array(1)] # v[v] # m[k + 5]
    np.roll(v, 0)[0] = 0 # np.tile(v, 1)[0] = 0 # np.concatenate([v])[0] = 0 # np.pad(v, 0)[0] = 0
    (+v)[0] = 0 # np.sum(m, axis=())[0] = 0 # np.meshgrid(v)[0][0] = 0 # np.array([v])[0] = 0
    np.flip(v)[0] = 0 # np.linalg.matrix_power(s, 1)[0] = 0 # m.argmax((0, 1)) # v[:] = 1j
    with np.errstate(divide="raise"): v / 0 # with np.errstate(invalid="raise"): np.sqrt(v)
    with np.errstate(over="raise"): t *= np.float32(3e38)
    with np.errstate(under="raise"): np.exp(v - 9999)
    i[:] = np.float64("nan") # i[:] = np.float64(1e30) # i[:] = v.max() # np.fft.fftn(m, axes=())
    np.arange(0, 2**64, 2**60) # np.array([i.astype("i1"), i.astype("u1"), i.astype("f2")])
    pickle.loads(pickle.dumps(np.ndarray.sum))(v) # repr(np.ndarray.sum)
    g = np.random.default_rng(1); g.random(); copy.deepcopy(g).shuffle(m)
    g = np.random.RandomState(2); g.randn(); h = copy.copy(g); h.shuffle(m), h.randn()
    pickle.loads(pickle.dumps(np.random.default_rng(4))).shuffle(m)
    import numpy; g = numpy.random.default_rng(3); np.random.default_rng(g).shuffle(m); g.random()
""")
